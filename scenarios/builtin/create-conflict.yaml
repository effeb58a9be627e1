version: 1
name: create-conflict
description: Work whose create meets a conflict, as it can over a ResourceQuota, is done.
steps:
  - fault: {name: conflict, match: {namespace: team-a, verbs: [create]}, status: 409, times: 2}
  - join: team-a
  - expect: {served: team-a}
