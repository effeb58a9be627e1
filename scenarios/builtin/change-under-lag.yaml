version: 1
name: change-under-lag
description: A change ends with the same objects while any one cache is behind the others.
slow: true
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: behind, each: watch, lag: 1s}
  - change: team-a
  - expect: {done: team-a}
