version: 1
name: update-during-outage
description: One change that is made while a write keeps failing is carried out in the end.
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: outage, each: write, status: 500, for: 2s}
  - update: team-a
  - expect: {done: team-a}
