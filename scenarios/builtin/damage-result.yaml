version: 1
name: damage-result
description: A result that is deleted or edited is restored.
steps:
  - join: team-a
  - expect: {served: team-a}
  - damage: team-a
  - expect: {done: team-a}
  - damage: team-a
  - expect: {done: team-a}
