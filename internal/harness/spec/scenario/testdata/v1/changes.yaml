version: 1
name: changes
steps:
  - join: team-a
  - expect: {served: team-a}
  - touch: team-a
  - fault: {name: behind, match: {resource: secrets}, lag: 1s}
  - fault: {name: killed, each: write, kill: true, times: 1, points: [{resource: secrets/, verbs: [create], after: 2}]}
  - change: {namespace: team-a, probe: cluster, name: grow}
  - undo: team-a
  - rewind: {process: all, resource: secrets, steps: [{change: {namespace: team-a, together: true}}]}
  - rewind: {process: all, each: watch, steps: [{change: team-a}]}
  - vary: {namespace: team-a, probe: cluster, patches: [{spec: {backup: null}}, {spec: {names: [], owner: $(NAME)}}]}
  - vary: team-a
