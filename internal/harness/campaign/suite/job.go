package suite

import (
	"crypto/sha256"
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// Job is one run of one scenario.
type Job struct {
	Scenario *scenario.Scenario
	// Generic marks a scenario that was written for no subject in particular. See trial.Options.
	Generic bool
	// Share is the part of the scenario's sweep to run.
	Share trial.Share
	// Requested is set when the user named the scenario.
	Requested bool
	// Run counts from 1 under --repeat, and is 0 otherwise.
	Run int
}

// Label names the job while it runs.
func (j Job) Label() string {
	if j.Run == 0 {
		return j.Scenario.Name
	}
	return fmt.Sprintf("%s #%d", j.Scenario.Name, j.Run)
}

// Repeat returns the jobs that many times over, one round after the other.
func Repeat(jobs []Job, times int) []Job {
	if times == 1 {
		return jobs
	}
	var repeated []Job
	for round := 1; round <= times; round++ {
		for _, job := range jobs {
			job.Run = round
			repeated = append(repeated, job)
		}
	}
	return repeated
}

// Share keeps every count-th job, starting with the index-th, and notes the shard's place in the whole run.
func (p *Plan) Share(index, count int) {
	selection := sha256.New()
	fmt.Fprintln(selection, p.HTTP1)
	selection.Write(p.Subject.Fingerprint())
	var own []Job
	for i, job := range p.Jobs {
		selection.Write(scenario.Print(job.Scenario))
		if i%count == index-1 {
			own = append(own, job)
		}
	}
	p.Jobs, p.Shard = own, &result.Shard{Index: index, Count: count, Selection: fmt.Sprintf("%.8x", selection.Sum(nil))}
}
