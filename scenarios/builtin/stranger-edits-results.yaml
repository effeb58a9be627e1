version: 1
name: stranger-edits-results
description: Another's label, annotation, key and finalizer start no fight, and cost no result.
steps:
  - join: team-a
  - expect: {served: team-a}
  - stranger:
      namespace: team-a
      does: edit
      steps:
        - expect: {kept: team-a, for: 2s}
        - expect: {served: team-a}
