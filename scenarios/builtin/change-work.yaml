version: 1
name: change-work
description: A promised change is carried out, and ends as if the input had been created so.
steps:
  - join: team-a
  - expect: {served: team-a}
  - change: team-a
  - expect: {done: team-a}
  - expect: {kept: team-a, for: 2s}
