version: 1
name: old-view-after-change
description: An old view of one resource, from before a change, destroys no data and leaves the same objects.
steps:
  - join: team-a
  - expect: {served: team-a}
  - rewind:
      process: all
      each: watch
      steps:
        - change: team-a
        - expect: {done: team-a}
  - expect: {done: team-a}
