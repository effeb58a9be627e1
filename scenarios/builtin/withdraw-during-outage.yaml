version: 1
name: withdraw-during-outage
description: A result follows its input although its clean-up fails at first.
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: outage, match: {verbs: [delete, deletecollection, update, patch]}, each: write, status: 500, for: 1s}
  - withdraw: team-a
  - expect: {done: team-a}
