version: 1
name: update-work
description: Each change to finished work reaches its result.
steps:
  - join: team-a
  - expect: {served: team-a}
  - update: team-a
  - expect: {done: team-a}
  - update: team-a
  - expect: {done: team-a}
  - expect: {kept: team-a, for: 2s}
