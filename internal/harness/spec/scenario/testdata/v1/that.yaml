version: 1
steps:
  - join: team-a
  - expect: {object: {apiVersion: v1, kind: Pod, metadata: {namespace: team-a}}, that: size(objects) == 3}
  - expect: {absent: {apiVersion: v1, kind: Pod, metadata: {namespace: team-a}}, that: object.status.phase == "Failed"}
