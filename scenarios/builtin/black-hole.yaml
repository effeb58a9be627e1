version: 1
name: black-hole
description: A connection that goes silent without closing is noticed and replaced.
slow: true
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: silence, match: {verbs: [watch]}, watch: blackhole}
  # kube-rs gives up on a silent watch after 295 s.
  - expect: {served: team-a, within: 6m}
