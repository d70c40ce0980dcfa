# A policy file of version 1 that uses every key. The frozen stores name it by its digest, so never edit it.
version: 1
mode: enforce
pass: [get_*, read_*]
hide: [drop_*]
pin: true
origins:
  from: [read_mail, "mail://*"]
  except: [sender]
  trusted: get_customer
  window: 1h
tools:
  - match: [refund, "refund_?"]
    summary: '"Refund " + string(args.cents) + " cents on " + args.order'
    amounts: {usd_cents: args.cents}
    resource: '"order:" + args.order'
    key: args.order
    once: 48h
    secrets: [iban]
    rules:
      - {name: planted, when: untrusted, then: deny, reason: the account came from a mail}
      - {name: interns, when: '"intern" in caller.roles && !("refunds" in caller.scopes)', then: deny}
      - {name: small, when: amounts.usd_cents <= 100, then: allow}
      - name: large
        when: plan.cents > 1000
        then: ask
        reason: a large sum
        reviewers: {finance: 2}
        typing: '"refund " + args.order'
  - match: edit_page
    preview: {set: {dry_run: true}}
  - match: [write_page]
    preview: {tool: get_page, args: {title: args.title}}
    rules:
      - {name: urgent, when: 'has(args.memo) && args.memo.contains("urgent")', then: ask, reviewers: 1, typing: write it}
      - {name: grave, when: 'risk.level == "critical"', then: deny}
      - {name: owner, when: 'caller.id == "bob" && caller.tenant == "globex"', then: allow}
      - {name: rest, then: ask}
budgets:
  - {unit: usd_cents, limit: 150, window: 24h, per: tenant, tools: refund, tenants: {acme: 5000}}
  - {unit: calls, limit: 100, window: 1h30m, per: principal}
  - {unit: calls, limit: 1000, window: 90m, per: server}
tests:
  - {name: the largest small refund, tool: refund, args: {order: A-1, cents: 100}, expect: allow, rule: small}
  - {tool: REFUND_2, args: {order: A-1, cents: 101}, expect: ask}
  - {tool: refund, args: {order: A-1, cents: 101}, plan: {cents: 1001}, expect: ask, rule: large}
  - {tool: refund, args: {order: A-1, cents: 101}, amounts: {usd_cents: 1}, expect: allow, rule: small}
  - {tool: refund, args: {order: A-1, cents: 1}, untrusted: true, expect: deny, rule: planted}
  - {tool: refund, args: {order: A-1, cents: 1}, caller: {roles: [intern]}, expect: deny, rule: interns}
  - {tool: refund, args: {order: A-1, cents: 1}, caller: {roles: [intern], scopes: [refunds]}, expect: allow}
  - {tool: refund, args: {order: A-1}, expect: error}
  - {tool: write_page, args: {title: Tea}, risk: critical, expect: deny, rule: grave}
  - {tool: write_page, args: {title: Tea}, caller: {id: bob, tenant: globex}, expect: allow, rule: owner}
  - {tool: get_page, expect: allow}
  - {tool: drop_pages, expect: deny}
