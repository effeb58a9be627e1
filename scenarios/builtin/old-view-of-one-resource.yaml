version: 1
name: old-view-of-one-resource
description: An old view of one resource, from before some work, destroys no data and duplicates nothing.
slow: true
steps:
  - join: team-a
  - expect: {served: team-a}
  - rewind:
      process: all
      each: watch
      steps:
        - work: team-a
        - expect: {done: team-a}
  - expect: {done: team-a}
