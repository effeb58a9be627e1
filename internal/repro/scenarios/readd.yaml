version: 1
name: readd
description: A tenant that leaves and returns is served again.
steps:
  - join: team-a
  - expect: {served: team-a}
  - leave: team-a
  - expect: {released: team-a}
  - join: team-a
  - expect: {served: team-a, within: 6s}
