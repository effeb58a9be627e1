version: 1
steps:
  - join: [team-a, team-b, team-c]
  - namesake: [team-a, team-b]
  - expect: {done: [team-a, team-b]}
  - fault: {name: clash, conflict: true, each: write, times: 1}
  - update: team-a
  - damage: {namespace: team-b, by: edit}
  - stop: {process: all, graceful: true}
  - withdraw: team-b
  - fault: {name: pages, pageSize: 1}
  - start: all
  - depose: {process: all, to: rival, steps: [{expect: {kept: team-a, for: 1s}}]}
  - rewind: {process: all, steps: [{leave: team-a}, {join: team-a}]}
  - delete: {namespace: team-c, purgeAfter: 1s, steps: [{expect: {served: team-a}}]}
