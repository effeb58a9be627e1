version: 1
name: bystander-hanging
description: One tenant whose every request hangs blocks no other, also after a restart.
steps:
  - fault: {name: broken, match: {namespace: team-a}, hang: true}
  - join: team-a
  - work: team-a
  - expect: {fired: broken}
  - join: team-b
  - expect: {served: team-b}
  - restart: all
  - expect: {served: team-b}
  - heal: broken
  - expect: {served: team-a}
