version: 1
name: busy-churn
description: Tenants come and go while another is busy.
steps:
  - join: team-a
  - parallel:
      - - repeat: {times: 4, steps: [{expect: {served: team-a}}]}
      - - repeat: {times: 40, steps: [{join: team-b}, {leave: team-b}]}
