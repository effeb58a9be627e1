version: 1
name: inputs-in-any-order
description: Inputs that come one at a time are served, and go again one at a time, in any order.
steps:
  - join: team-a
  - assemble: team-a
  - dismantle: team-a
  - expect: {done: team-a}
