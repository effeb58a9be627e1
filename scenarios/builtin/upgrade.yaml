version: 1
name: upgrade
description: The present release takes over the previous one's work, and its results stay.
steps:
  - join: team-a
  - expect: {served: team-a}
  - upgrade: {}
  - expect: {kept: team-a, for: 2s}
  - expect: {served: team-a}
