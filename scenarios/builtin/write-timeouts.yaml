version: 1
name: write-timeouts
description: Writes that time out or are throttled are tried again.
steps:
  - fault: {name: timeout, match: {namespace: team-a, verbs: [create, update, patch]}, status: 504, times: 2}
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: throttle, match: {namespace: team-b, verbs: [create, update, patch]}, status: 429, times: 2}
  - join: team-b
  - expect: {served: team-b}
