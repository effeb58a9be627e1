# Frozen: every later release must read this file with the same meaning. Add files; do not edit this one.
version: 1
name: others
steps:
  - join: [team-a, team-b]
  - assemble: team-a
  - assemble: {namespace: team-b, probe: site, order: [2, 3, 1]}
  - stranger: {namespace: team-a, does: imitate, steps: [{update: team-a}]}
  - stranger: {namespace: [team-a, team-b], does: edit}
  - stranger: {namespace: team-a, does: precede}
  - stranger: {namespace: team-a, does: occupy}
  - pods: {namespace: team-a, become: crashing}
  - pods: {namespace: team-a, become: pending}
  - pods: {namespace: team-a, become: evicted}
  - pods: {namespace: [team-a, team-b], become: healthy}
  - expect: {truthful: team-a, probes: site}
  - dismantle: team-a
  - dismantle: {namespace: team-b, probe: site, order: [3, 1, 2]}
  - installCRDs: optional
