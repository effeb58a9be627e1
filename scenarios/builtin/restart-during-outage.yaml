version: 1
name: restart-during-outage
description: A list that fails at start is not taken for an empty one.
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: outage, match: {verbs: [list, watch]}, each: input, status: 500, for: 1s}
  - restart: all
  - expect: {fired: outage}
  - expect: {kept: team-a, for: 1500ms}
  - expect: {done: team-a}
