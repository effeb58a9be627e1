version: 1
name: slow-termination
description: A namespace that stays Terminating causes no hot loop, and is released when it goes.
steps:
  - join: team-a
  - expect: {served: team-a}
  - delete: {namespace: team-a, hold: 4s}
  - expect: {released: team-a}
