version: 1
name: watches-expire
description: Watches that get 410 Gone are replaced after a new list.
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: compacted, match: {verbs: [watch]}, watch: expire}
  - join: team-b
  - expect: {served: [team-a, team-b]}
