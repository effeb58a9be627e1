package scenario

// Rollout replaces the Pods of a process's workload, by that workload's own strategy.
type Rollout struct {
	Process string `file:"process,required,short" doc:"A process that runs a workload, or all of those."`
	Steps   []Step `file:"steps" doc:"What happens while the old and the new Pod both run or, if the strategy allows no surge, while neither does."`
}

// Upgrade installs the present release over the previous one.
type Upgrade struct {
	Steps []Step `file:"steps" doc:"As in a rollout."`
}

func (r *Rollout) definition() definition {
	return onProcess("rollout", &r.Process, calls(Actor.Rollout, r)).around(r.Steps)
}

func (u *Upgrade) definition() definition {
	def := definition{text: "upgrade", action: calls(Actor.Upgrade, u)}.around(u.Steps)
	def.check = (*stepChecker).installs
	return def
}

func installCRDs(which *string) definition {
	return definition{text: "installCRDs " + *which, action: calls(Actor.InstallCRDs, *which), check: func(c *stepChecker) {
		c.lowerCase(*which)
		c.installs()
	}}
}

// installs refuses a second step that completes the subject's installation. The first decides how the scenario starts.
func (c *stepChecker) installs() {
	c.refuseIf(c.hasInstall || c.cycles > 0, nil, "a scenario can have only one upgrade or installCRDs, and none in a repeat")
	c.hasInstall = true
}
