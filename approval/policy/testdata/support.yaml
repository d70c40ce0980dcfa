# A support desk, with every key of the format.
version: 1
mode: enforce
pass: [get_*, list_*]
hide: [drop_*]
pin: true
tools:
  - match: [refund]
    summary: '"Refund " + string(args.cents) + " cents on " + args.order_id'
    amounts: {usd_cents: args.cents}
    resource: '"order:" + args.order_id'
    key: args.order_id
    once: 1h
    secrets: [iban]
    rules:
      - {name: tainted, when: untrusted, then: ask}
      - {name: small, when: args.cents <= 10000, then: allow}
      - {name: huge, when: args.cents > 5000000, then: deny, reason: above what support may refund}
      - name: large
        when: |
          amounts.usd_cents > 100000 &&
          !("lead" in caller.roles)
        then: ask
        reviewers: {finance: 2}
        typing: '"refund " + args.order_id'
        reason: a large sum, says Zoë
  - match: [edit_file]
    preview: {set: {dryRun: true}}
  - match: [write_file]
    preview: {tool: get_file, args: {path: args.path}}
budgets:
  - {unit: usd_cents, limit: 500000, window: 24h, per: tenant, tools: refund, tenants: {acme: 2000000}}
origins:
  from: [get_mail, "mail://*"]
  except: [id]
  trusted: [get_file]
  window: 1h
tests:
  - {tool: refund, args: {order_id: A-1, cents: 10001}, expect: ask}
  - {tool: refund, args: {order_id: A-1, cents: 10000}, expect: allow, rule: small}
  - {tool: refund, args: {order_id: A-1, cents: 1}, untrusted: true, expect: ask, rule: tainted}
  - {tool: refund, args: {order_id: A-1, cents: 100001}, caller: {roles: [agent]}, expect: ask, rule: large}
  - {name: a number in quotes, tool: refund, args: {order_id: A-1, cents: "500"}, expect: error}
  - {tool: drop_table, expect: deny}
  - {tool: get_mail, expect: allow}
