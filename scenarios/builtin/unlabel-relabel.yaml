version: 1
name: unlabel-relabel
description: A tenant that leaves is released, and is served again when it returns.
steps:
  - join: team-a
  - expect: {served: team-a}
  - leave: team-a
  - expect: {released: team-a}
  - join: team-a
  - expect: {served: team-a}
