version: 1
name: outsider-ignored
description: A namespace that never joined is not served.
steps:
  - create: outsider
  - work: outsider
  - join: team-a
  - expect: {served: team-a}
  - expect: {released: outsider}
