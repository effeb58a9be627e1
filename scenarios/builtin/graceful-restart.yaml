version: 1
name: graceful-restart
description: Results stay when the subject is told to stop, and when it starts again.
steps:
  - join: team-a
  - expect: {served: team-a}
  - stop: {process: all, graceful: true}
  - expect: {kept: team-a}
  - start: all
  - expect: {done: team-a}
  - expect: {kept: team-a, for: 2s}
