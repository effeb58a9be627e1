version: 1
name: change-during-read-outage
description: A change is carried out although any read that it needs fails once.
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: outage, each: read, status: 500, times: 1}
  - change: team-a
  - expect: {done: team-a}
