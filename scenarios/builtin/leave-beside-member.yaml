version: 1
name: leave-beside-member
description: A tenant that leaves takes nothing from one that stays, and gets its share when it returns.
steps:
  - join: [team-a, team-b]
  - expect: {served: [team-a, team-b]}
  - leave: team-a
  - expect: {released: team-a}
  - expect: {served: team-b}
  - expect: {released: team-a}
  - join: team-a
  - expect: {served: team-a}
