# Frozen: every later release must read this file with the same meaning. Add files; do not edit this one.
version: 1
name: releases
steps:
  - join: team-a
  - upgrade: {steps: [{work: team-a}]}
  - rollout: all
  - rollout: {process: manager, steps: [{update: team-a}]}
