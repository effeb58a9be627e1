version: 1
name: bystander-hanging
description: One tenant whose caches never fill blocks no other, also after a restart.
steps:
  # Writes are spared: one that hangs rightly holds a worker, of which many correct controllers have just one.
  - fault: {name: broken, match: {namespace: team-a, verbs: [list, watch]}, hang: true}
  - join: team-a
  - work: team-a
  - expect: {fired: broken}
  - join: team-b
  - expect: {served: team-b}
  - restart: all
  - expect: {served: team-b}
  - heal: broken
  - expect: {served: team-a}
