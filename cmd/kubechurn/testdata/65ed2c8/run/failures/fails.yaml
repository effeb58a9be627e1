version: 1
name: fails
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: outage, match: {verbs: create}, status: 500, times: 1}
  - expect: {served: team-a}
  - expect: {object: {apiVersion: v1, kind: Service, metadata: {name: front, namespace: team-a}}, within: 300ms}
