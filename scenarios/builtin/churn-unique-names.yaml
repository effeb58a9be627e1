version: 1
name: churn-unique-names
description: Tenants that come once and are deleted leave no goroutine, descriptor or metric series.
steps:
  - repeat:
      times: 8
      steps:
        - join: team-$(CYCLE)
        - expect: {served: "team-$(CYCLE)"}
        - delete: team-$(CYCLE)
        - expect: {released: "team-$(CYCLE)"}
