version: 1
name: delete-while-down
description: Tenants that are deleted while the subject is down leave nothing behind.
steps:
  - repeat:
      times: 6
      steps:
        - join: team-$(CYCLE)
        - expect: {served: "team-$(CYCLE)"}
        - stop: all
        - delete: team-$(CYCLE)
        - start: all
        - expect: {released: "team-$(CYCLE)"}
