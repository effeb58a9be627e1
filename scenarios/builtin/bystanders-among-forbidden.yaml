version: 1
name: bystanders-among-forbidden
description: Tenants whose writes are refused keep no other from being served, in whichever order they are gone through.
steps:
  - repeat:
      times: 4
      steps:
        - fault: {name: "a-$(CYCLE)", match: {namespace: "team-a$(CYCLE)", verbs: [create, update, patch]}, status: 403}
        - fault: {name: "z-$(CYCLE)", match: {namespace: "team-z$(CYCLE)", verbs: [create, update, patch]}, status: 403}
        - join: ["team-a$(CYCLE)", "team-z$(CYCLE)"]
        # Namesakes are one input where all share them. Eight would keep a rate-limited client busy for long.
        - namesake: team-a$(CYCLE)
        - namesake: team-z$(CYCLE)
  - join: [team-m, team-n]
  - repeat: {times: 6, steps: [{expect: {served: [team-m, team-n]}}]}
  # One that keeps failing has rightly backed off for long by now, so it is not waited for.
  - repeat:
      times: 4
      steps:
        - heal: a-$(CYCLE)
        - heal: z-$(CYCLE)
  - delete: [team-a1, team-a2, team-a3, team-a4, team-z1, team-z2, team-z3, team-z4]
