version: 1
name: throttled-reads
description: A tenant whose first reads are throttled is served.
steps:
  - fault: {name: throttle, match: {namespace: team-a, verbs: [list, watch]}, status: 429, retryAfter: 1s, for: 1s}
  - join: team-a
  - expect: {served: team-a}
