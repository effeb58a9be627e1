version: 1
name: leave
description: A tenant that leaves is released.
steps:
  - join: team-a
  - expect: {served: team-a}
  - leave: team-a
  - expect: {released: team-a, within: 3s}
