version: 1
name: churn-http1
description: Twenty memberships over HTTP/1.1, where each watch is a descriptor, leave nothing behind.
http1: true
steps:
  - repeat:
      times: 20
      steps:
        - join: team-a
        - expect: {served: team-a}
        - leave: team-a
        - expect: {released: team-a}
