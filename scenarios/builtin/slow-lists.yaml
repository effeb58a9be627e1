version: 1
name: slow-lists
description: A tenant is served although each of its lists takes seconds.
steps:
  - fault: {name: slow, match: {namespace: team-a, verbs: [list]}, delay: 2500ms}
  - join: team-a
  - expect: {served: team-a}
