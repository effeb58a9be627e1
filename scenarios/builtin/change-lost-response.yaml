version: 1
name: change-lost-response
description: A change ends with the same objects although the answer to any of its writes is lost.
slow: true
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: lost, each: write, loseResponse: true, times: 1}
  - change: team-a
  - expect: {done: team-a}
