version: 1
name: call-then-leave
description: Nothing polls a tenant that leaves after its functions were called.
steps:
  - join: team-a
  - expect: {served: team-a}
  - leave: team-a
  - expect: {released: team-a, for: 1s}
