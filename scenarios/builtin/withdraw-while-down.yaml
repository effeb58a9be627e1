version: 1
name: withdraw-while-down
description: A result follows an input that is deleted while the subject is down.
steps:
  - join: team-a
  - expect: {served: team-a}
  - stop: all
  - withdraw: team-a
  - start: all
  - expect: {done: team-a}
