version: 1
name: lost
steps:
  - fault:
      name: lost
      match: {namespace: team-a, resource: serviceaccounts, verbs: create}
      loseResponse: true
      times: 1
  - join: team-a
  - expect: {served: team-a}
