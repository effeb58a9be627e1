version: 1
name: nothing-changes
description: An edit that means nothing and a relist change no finished result.
steps:
  - join: team-a
  - expect: {served: team-a}
  - touch: team-a
  - expect: {kept: team-a, for: 2s}
  - fault: {name: compacted, match: {verbs: [watch]}, watch: expire}
  - expect: {kept: team-a, for: 2s}
