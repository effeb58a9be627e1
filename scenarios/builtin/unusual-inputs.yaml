version: 1
name: unusual-inputs
description: No input that the schema admits leads to a crash or a loop, or holds up another tenant.
steps:
  - join: team-a
  - expect: {served: team-a}
  - vary: team-a
  - join: team-b
  - expect: {served: team-b}
  - expect: {kept: team-a, for: 3s}
