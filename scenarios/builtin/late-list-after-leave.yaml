version: 1
name: late-list-after-leave
description: A tenant that leaves while its first list is held stays out once that list is answered.
steps:
  - fault: {name: held, match: {namespace: team-a, verbs: [list]}, hang: true}
  - join: team-a
  # The subject's own writes for the join make events, which queue behind the list. A leave at once can forestall them.
  - expect: {fired: held, for: 1s}
  - leave: team-a
  - expect: {released: team-a}
  - heal: held
  - expect: {released: team-a, for: 1s}
