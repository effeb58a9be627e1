version: 1
name: long-quiet
description: Neither a former tenant nor an outsider is served at a periodic resync.
slow: true
steps:
  - create: outsider
  - join: team-a
  - expect: {served: team-a}
  - leave: team-a
  - expect: {released: [team-a, outsider], for: 75s}
