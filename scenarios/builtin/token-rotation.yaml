version: 1
name: token-rotation
description: After its mounted token is rotated and the old one has expired, it still writes, and opens its watches again.
steps:
  - join: team-a
  - expect: {served: team-a}
  - rotate: all
  - expect: {served: team-a}
  # An open watch outlives its token.
  - fault: {name: ended, match: {verbs: [watch]}, watch: end}
  - join: team-b
  - expect: {served: [team-a, team-b]}
