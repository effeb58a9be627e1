version: 1
name: optional-crd
description: The subject works without its optional CRDs, and takes them up when they come.
steps:
  - join: team-a
  - expect: {served: team-a}
  - installCRDs: optional
  - expect: {served: team-a}
