version: 1
name: update-during-read-outage
description: An update is carried out although any read that it needs fails once.
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: outage, each: read, status: 500, times: 1}
  - update: team-a
  - expect: {done: team-a}
