version: 1
name: recreate-during-gap
description: A namespace that is re-created unseen is not taken for its predecessor.
steps:
  - join: team-a
  - expect: {served: team-a}
  - gap:
      match: {resource: namespaces}
      steps:
        - delete: team-a
        - join: team-a
  - expect: {served: team-a}
