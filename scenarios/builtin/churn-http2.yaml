version: 1
name: churn-http2
description: Twenty memberships over HTTP/2 leave nothing behind.
steps:
  - repeat:
      times: 20
      steps:
        - join: team-a
        - expect: {served: team-a}
        - leave: team-a
        - expect: {released: team-a}
