version: 1
name: repeated-list-refusals
description: Watches that expire, and the lists that are then refused, leave no goroutine, thread or descriptor behind.
steps:
  - join: team-a
  - expect: {served: team-a}
  # A correct client doubles its back-off in each cycle, up to a minute. So there are few cycles, and long waits.
  - repeat:
      times: 4
      steps:
        - fault: {name: refused, match: {verbs: [list, watch]}, status: 403, for: 200ms}
        - fault: {name: cut, match: {verbs: [watch]}, watch: expire}
        - expect: {fired: refused, within: 70s, for: 1500ms}
  - expect: {served: team-a, within: 2m}
