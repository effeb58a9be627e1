version: 1
name: leave-then-delete
description: A namespace that has left can be deleted.
steps:
  - join: team-a
  - expect: {served: team-a}
  - leave: team-a
  - expect: {released: team-a}
  - delete: team-a
