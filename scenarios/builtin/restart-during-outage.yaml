version: 1
name: restart-during-outage
description: A list that fails at start is not taken for an empty one, and loses no work.
steps:
  - join: team-a
  - expect: {served: team-a}
  - stop: all
  - work: team-a
  - fault: {name: outage, match: {verbs: [list, watch]}, each: watch, status: 500, for: 1s}
  - start: all
  - expect: {fired: outage}
  - expect: {kept: team-a, for: 1500ms}
  - expect: {done: team-a}
