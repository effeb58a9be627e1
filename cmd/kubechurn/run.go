package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubechurn/kubechurn/internal/catalog"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/suite"
)

type runFlags struct {
	subject               subjectFlags
	out, focus            string
	workers, repeat       count
	shard                 shard
	failFast, http1, hold bool
}

func runCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run [SCENARIO...]",
		Short: "Run scenario files, folders or built-in names; with none, the built-in suite",
		Example: `  kubechurn run
  kubechurn run --subject operator/kubechurn.yaml
  kubechurn run --reference
  kubechurn run unlabel-relabel --bug executor-dedup
  kubechurn run quick
  kubechurn run slow`,
		ValidArgsFunction: completeScenarios,
		RunE: func(cmd *cobra.Command, names []string) error {
			plan, err := flags.plan(cmd, names)
			if err != nil {
				return err
			}
			return conclude(suite.Run(cmd.Context(), plan, flags.subject.output(cmd, flags.out)))
		},
	}
	flags.subject.addTo(cmd)
	addOutFlag(cmd, &flags.out)
	cmd.Flags().Var(&flags.workers, "parallel", "the most scenarios to run at once (default: by cores and free memory, as above)")
	addRepeatFlag(cmd, &flags.repeat)
	addShardFlag(cmd, &flags.shard)
	addHTTP1Flag(cmd, &flags.http1)
	cmd.Flags().StringVar(&flags.focus, "focus", "", "run only the scenarios whose name matches this `REGEXP`")
	cmd.Flags().BoolVar(&flags.failFast, "fail-fast", false, "start no scenario after the first failure")
	cmd.Flags().BoolVar(&flags.hold, "hold", false, "keep the cluster and the subject of the first failure up until Ctrl-C, and print a kubeconfig's path")
	return cmd
}

func (f *runFlags) plan(cmd *cobra.Command, names []string) (suite.Plan, error) {
	plan := suite.Plan{Workers: int(f.workers), HTTP1: f.http1, FailFast: f.failFast, Hold: f.hold}
	focus, err := regexp.Compile(f.focus)
	if err != nil {
		return plan, fmt.Errorf("--focus: %w", err)
	}
	jobs, jobsErr := catalog.Resolve(names)
	plan.Subject, err = f.subject.load(cmd)
	if err := errors.Join(jobsErr, err); err != nil {
		return plan, err
	}
	jobs = slices.DeleteFunc(jobs, func(job suite.Job) bool { return !focus.MatchString(job.Scenario.Name) })
	for _, job := range jobs {
		if fits := job.Scenario.Subject == "" || job.Scenario.Subject == plan.Subject.Name; fits {
			err = errors.Join(err, plan.Subject.Accepts(job.Scenario))
		}
	}
	if plan.Jobs = suite.Repeat(jobs, int(f.repeat)); f.shard.count > 0 {
		plan.Share(f.shard.index, f.shard.count)
	}
	return plan, err
}

func completeScenarios(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	all, _ := catalog.Builtin()
	names := []cobra.Completion{catalog.QuickSet, catalog.SlowSet}
	for _, sc := range all {
		names = append(names, cobra.CompletionWithDesc(sc.Name, sc.Description))
	}
	return names, cobra.ShellCompDirectiveDefault
}
