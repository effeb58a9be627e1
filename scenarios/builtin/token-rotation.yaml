version: 1
name: token-rotation
description: It reads its mounted token again, as it must within the hour on a cluster that does not extend tokens to a year.
steps:
  - join: team-a
  - expect: {served: team-a}
  - rotate: all
  - expect: {served: team-a}
  # An open watch outlives its token.
  - fault: {name: ended, match: {verbs: [watch]}, watch: end}
  - join: team-b
  - expect: {served: [team-a, team-b]}
