version: 1
name: same-name-after-leave
description: A tenant that leaves takes nothing from work of the same name in another.
steps:
  - join: [team-a, team-b]
  - namesake: [team-a, team-b]
  - expect: {done: [team-a, team-b]}
  - leave: team-a
  - expect: {released: team-a}
  - expect: {kept: team-b, for: 1s}
