version: 1
name: withdraw-during-read-outage
description: A result follows its input although any read of its clean-up fails once.
slow: true
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: outage, each: read, status: 500, times: 1}
  - withdraw: team-a
  - expect: {done: team-a}
