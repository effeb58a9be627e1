version: 1
name: work-during-read-outage
description: Work is done although any read that it needs fails once.
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: outage, each: read, status: 500, times: 1}
  - expect: {served: team-a}
