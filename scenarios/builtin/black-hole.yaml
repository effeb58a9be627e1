version: 1
name: black-hole
description: A connection that goes silent without closing is noticed and replaced.
slow: true
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: silence, match: {verbs: [watch]}, watch: blackhole}
  - expect: {served: team-a, within: 2m}
