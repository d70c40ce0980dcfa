# The shop's limits on refunds, for "shop -policy FILE". Change them while it runs.
version: 1
mode: enforce # With "observe", the file only records what it would have done.

tools:
  - match: [refund]
    # The limits are on the order's total, so splitting a refund does not dodge them.
    rules:
      - name: small
        when: plan.already_refunded_pence + plan.pence <= 10000
        then: allow
      - name: large
        when: plan.already_refunded_pence + plan.pence > 100000
        then: ask
        reviewers: {finance: 2}
        reason: refunds on this order would pass the finance limit
      - name: medium
        then: ask
        reason: above the automatic limit

# The code has this budget too, so the file can lower it but not raise it.
budgets:
  - {unit: pence, limit: 500000, window: 24h, per: server}

tests:
  - {tool: refund, plan: {pence: 10000, already_refunded_pence: 0}, expect: allow}
  - {tool: refund, plan: {pence: 1, already_refunded_pence: 10000}, expect: ask, rule: medium}
  - {tool: refund, plan: {pence: 100001, already_refunded_pence: 0}, expect: ask, rule: large}
