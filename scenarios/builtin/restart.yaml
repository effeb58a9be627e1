version: 1
name: restart
description: After a restart, members are served and a tenant that had left is not.
steps:
  - join: [team-a, team-b]
  - expect: {served: [team-a, team-b]}
  - delete: team-b
  - expect: {released: team-b}
  - restart: all
  - expect: {served: team-a}
  - expect: {released: team-b}
