version: 1
name: delete-during-gap
description: A deletion that arrives as a tombstone releases the tenant.
steps:
  - join: team-a
  - expect: {served: team-a}
  - gap:
      match: {resource: namespaces}
      steps:
        - delete: team-a
  - expect: {released: team-a}
