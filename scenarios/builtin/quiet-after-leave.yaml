version: 1
name: quiet-after-leave
description: Nothing polls or retries in a namespace that has left.
steps:
  - join: team-a
  - expect: {served: team-a}
  - leave: team-a
  - expect: {released: team-a, for: 4s}
