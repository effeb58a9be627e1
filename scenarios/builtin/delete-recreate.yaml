version: 1
name: delete-recreate
description: A tenant whose namespace is deleted is released, and its successor is served.
steps:
  - join: team-a
  - expect: {served: team-a}
  - delete: team-a
  - expect: {released: team-a}
  - join: team-a
  - expect: {served: team-a}
