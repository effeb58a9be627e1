version: 1
name: old-view-after-leave
description: A view from before a tenant returned does not destroy what it has since.
steps:
  - join: team-a
  - expect: {served: team-a}
  - rewind:
      process: all
      steps:
        - leave: team-a
        - expect: {released: team-a}
        - join: team-a
        - expect: {done: team-a}
  - expect: {kept: team-a}
