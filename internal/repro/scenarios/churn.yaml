version: 1
name: churn
description: Six memberships over HTTP/1.1 leave nothing behind.
http1: true
steps:
  - repeat:
      times: 6
      steps:
        - join: team-a
        - expect: {served: team-a, probes: [route]}
        - leave: team-a
        - expect: {released: team-a, probes: [route], within: 3s}
