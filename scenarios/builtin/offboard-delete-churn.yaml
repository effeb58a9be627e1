version: 1
name: offboard-delete-churn
description: Tenants that leave and are then deleted leave nothing behind.
steps:
  - repeat:
      times: 8
      steps:
        - join: team-$(CYCLE)
        - expect: {served: "team-$(CYCLE)"}
        - leave: team-$(CYCLE)
        - delete: team-$(CYCLE)
        - expect: {released: "team-$(CYCLE)"}
