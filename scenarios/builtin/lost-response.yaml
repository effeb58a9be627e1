version: 1
name: lost-response
description: A write whose answer is lost leads to the same objects as one that is answered.
steps:
  - fault: {name: lost, each: write, loseResponse: true, times: 1}
  - join: team-a
  - expect: {served: team-a}
