version: 1
name: bystander-forbidden
description: One tenant whose every request is refused blocks no other, also after a restart.
steps:
  - fault: {name: broken, match: {namespace: team-a}, status: 403}
  - join: team-a
  - work: team-a
  - expect: {fired: broken}
  - join: team-b
  - expect: {served: team-b}
  - restart: all
  - expect: {served: team-b}
  - heal: broken
  - expect: {served: team-a}
