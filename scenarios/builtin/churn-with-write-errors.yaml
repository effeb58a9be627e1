version: 1
name: churn-with-write-errors
description: A failed write at any point of a membership is tried again, and leaves nothing behind.
steps:
  - repeat:
      times: 6
      steps:
        - fault: {name: error, each: write, together: true, status: 500, times: 1}
        - join: team-$(CYCLE)
        - expect: {served: "team-$(CYCLE)"}
        - delete: team-$(CYCLE)
        - expect: {released: "team-$(CYCLE)"}
        - heal: error
