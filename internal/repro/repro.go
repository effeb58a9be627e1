package repro

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/controller/reference"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/suite"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/preflight"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session/goruntime"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// raceBudget is how long a bug that depends on a race is tried.
const raceBudget = 2 * time.Minute

// Plan says which bugs to show.
type Plan struct {
	Bugs []reference.Bug
	// Requested is set when the user named the bugs, so that skipping one is no success.
	Requested bool
	// Subject returns the reference controller with the bug, or without any for "".
	Subject func(bug string) (*subject.Subject, error)
	// ReplayCommand returns the command line that runs a saved scenario with the bug.
	ReplayCommand func(file, bug string) string
	Repeat        int
	Workers       int
}

// Run shows the bugs. In the report each is one scenario, which passes if the bug was reproduced and its fix held.
func Run(ctx context.Context, plan Plan, output suite.Output) (*result.Report, error) {
	total := len(plan.Bugs) * plan.Repeat
	recording, err := suite.Record(output, "historic bugs", total, nil)
	if err != nil {
		return nil, err
	}
	queue := make(chan int, total)
	for position := range total {
		queue <- position
	}
	close(queue)
	var printing sync.Mutex
	err = suite.OnWorkers(ctx, min(plan.Workers, total), recording, func(ctx context.Context, env *trial.Environment) error {
		recording.RunsOn(env)
		s := &show{plan: plan, env: env, recording: recording, subjects: map[string]*subject.Subject{}}
		for position := range queue {
			bug := plan.Bugs[position%len(plan.Bugs)]
			recording.Console.Started(bug.Name, env.Awaited)
			res, replay, story, err := s.bug(ctx, bug)
			if err != nil {
				return err
			}
			if res.Name, res.Description, res.Requested = bug.Name, bug.Summary, plan.Requested; plan.Repeat > 1 {
				res.Run = 1 + position/len(plan.Bugs)
			}
			printing.Lock()
			recording.Console.Println(story)
			err = recording.Add(position, res, replay)
			printing.Unlock()
			if err != nil {
				return err
			}
		}
		return nil
	})
	reproduced := slices.DeleteFunc(recording.Results(), func(res result.Scenario) bool { return res.Verdict != result.Pass })
	recording.Note(fmt.Sprintf("reproduced %d of %d, each with its fix passing", len(reproduced), total))
	return recording.Finish(err), nil
}

// show is one worker's means of showing bugs.
type show struct {
	plan      Plan
	env       *trial.Environment
	recording *suite.Recording

	subjects map[string]*subject.Subject
}

// bug returns the bug's entry in the report, and its story for the terminal.
func (s *show) bug(ctx context.Context, bug reference.Bug) (result.Scenario, *scenario.Scenario, string, error) {
	story := fmt.Sprintf("\n%s: %s", bug.Name, bug.Summary)
	if bug.NeedsRace && !builtWithRace() {
		return check.Unrun(bug.Name, result.Skipped, "it needs a race-detector build: run make repro"), nil, story, nil
	}
	expected := reproductions(observe.CanCountDescriptors())[bug.Name]
	sc, err := expected.load()
	if err != nil {
		return result.Scenario{}, nil, "", err
	}
	broken, err := s.run(ctx, bug.Name, sc)
	for start := time.Now(); err == nil && bug.NeedsRace && broken.Verdict == result.Pass && time.Since(start) < raceBudget; {
		broken, err = s.run(ctx, bug.Name, sc)
	}
	if err != nil {
		return result.Scenario{}, nil, "", err
	}
	fixed, err := s.run(ctx, "", sc)
	if err != nil {
		return result.Scenario{}, nil, "", err
	}
	file := "repro-" + bug.Name + ".yaml"
	broken.Replay = s.plan.ReplayCommand(file, bug.Name)
	story += "\n" + indent("With the bug: "+report.Describe(broken)) + "\n" + indent("With the fix: "+report.Describe(fixed))
	return conclude(broken, fixed, expected.missing(broken)), sc, story, s.recording.Folder.WriteFile(file, scenario.Print(sc))
}

// conclude keeps the run with the bug as the entry, with its violations set aside: they were wanted.
func conclude(broken, fixed result.Scenario, missing string) result.Scenario {
	if fixed.Verdict != result.Pass {
		fixed.Notes = append(fixed.Notes, "this is the fixed controller, which should have passed")
		return fixed
	}
	entry := broken
	entry.Seconds += fixed.Seconds
	entry.Violations, entry.Replay = nil, ""
	if entry.Verdict = result.Pass; missing != "" {
		entry.Verdict, entry.Reason = result.Inconclusive, "not reproduced: "+missing
	}
	entry.Expected = broken.Violations
	return entry
}

func (s *show) run(ctx context.Context, bug string, sc *scenario.Scenario) (result.Scenario, error) {
	if s.subjects[bug] == nil {
		loaded, err := s.plan.Subject(bug)
		if err != nil {
			return result.Scenario{}, err
		}
		s.subjects[bug] = loaded
	}
	// Symptoms are expected at fixed steps, which a longer run would number anew. The run with the fix confirms a leak.
	res, err := s.env.Run(ctx, s.subjects[bug], sc, trial.Options{OnFailure: trial.Stop})
	if failed, isPreflight := errors.AsType[*preflight.Error](err); isPreflight && bug != "" {
		return check.Unrun(sc.Name, result.Inconclusive, failed.Error()), nil
	}
	return res, err
}

func builtWithRace() bool {
	self, err := os.Executable()
	return err == nil && goruntime.DetectsRaces(self)
}

func indent(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  ")
}
