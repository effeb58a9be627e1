version: 1
name: concurrent-churn
description: A tenant is served while others come and go at the same time.
steps:
  - join: team-a
  - parallel:
      - - repeat: {times: 4, steps: [{expect: {served: team-a}}]}
      - - repeat: {times: 25, steps: [{join: team-b}, {leave: team-b}]}
      - - repeat: {times: 3, steps: [{join: team-c}, {expect: {served: team-c}}, {leave: team-c}]}
