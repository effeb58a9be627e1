version: 1
name: idle-member
description: Writes about a member end when its work is done.
steps:
  - join: team-a
  - expect: {served: team-a}
  - expect: {kept: team-a, for: 3s}
