version: 1
name: lagging-cache
description: Work leads to the same objects while any one cache is behind the others.
steps:
  - fault: {name: behind, each: watch, lag: 1s}
  - join: team-a
  - expect: {served: team-a}
