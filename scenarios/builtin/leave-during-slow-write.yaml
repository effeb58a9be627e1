version: 1
name: leave-during-slow-write
description: A write that lands after its tenant has left is undone, and brings nothing back.
steps:
  - create: team-a
  - work: team-a
  - fault: {name: slow, match: {namespace: team-a, verbs: [create, update, patch]}, hang: true, for: 1s}
  - join: team-a
  - expect: {fired: slow}
  - leave: team-a
  - expect: {released: team-a, for: 1s}
