version: 1
name: damage-while-down
description: Damage that is done while the subject is down is repaired when it is back.
steps:
  - join: team-a
  - expect: {served: team-a}
  - stop: all
  - damage: team-a
  - start: all
  - expect: {done: team-a}
  - stop: all
  - damage: team-a
  - start: all
  - expect: {done: team-a}
