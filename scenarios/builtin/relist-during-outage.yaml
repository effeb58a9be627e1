version: 1
name: relist-during-outage
description: A list that fails after a watch has expired is not taken for an empty one.
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: outage, match: {verbs: [list, watch]}, each: watch, status: 500, for: 1s}
  - fault: {name: compacted, match: {verbs: [watch]}, watch: expire}
  - expect: {fired: outage}
  - expect: {kept: team-a, for: 1500ms}
