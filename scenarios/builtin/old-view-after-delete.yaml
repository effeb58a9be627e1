version: 1
name: old-view-after-delete
description: A view in which a namespace is being deleted does not destroy its successor's results.
steps:
  - join: team-a
  # Only a subject that has been seen to serve can be seen to release.
  - expect: {served: team-a}
  - namesake: team-a
  - expect: {done: team-a}
  - rewind:
      process: all
      steps:
        - delete: {namespace: team-a, purgeAfter: 1s}
        - expect: {released: team-a}
        - join: team-a
        - namesake: team-a
        - expect: {done: team-a}
  - expect: {kept: team-a}
