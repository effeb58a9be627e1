version: 1
name: points
steps:
  - fault:
      name: error
      each: write
      together: true
      points: [{verbs: [create], resource: secrets/}, {verbs: [update], resource: deployments.apps/status, process: manager}]
      status: 500
      times: 1
  - join: team-a
  - expect: {served: team-a}
