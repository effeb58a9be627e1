version: 1
name: bystander-terminating
description: Tenants that stay Terminating keep no other from being served.
steps:
  - join: [team-a, team-b, team-m, team-n, team-y, team-z]
  - expect: {served: [team-a, team-b, team-m, team-n, team-y, team-z]}
  - delete:
      namespace: [team-a, team-b, team-y, team-z]
      steps:
        - repeat: {times: 3, steps: [{expect: {served: [team-m, team-n]}}]}
