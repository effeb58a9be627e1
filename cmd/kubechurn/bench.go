package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubechurn/kubechurn/internal/controller/baseline"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/bench"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/secret"
)

const maxBackground = 100_000

type benchFlags struct {
	subject          subjectFlags
	out, compare     string
	tenants          []int
	metrics          []string
	samples          count
	baselines, http1 bool
}

func benchCommand() *cobra.Command {
	flags := benchFlags{samples: 200}
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure how fast tenants are removed and added, and what each costs",
		Example: `  kubechurn bench --tenants 10,100,1000
  kubechurn bench --baselines --metrics remove,add,cost
  kubechurn bench --subject kubechurn.yaml --compare old/bench.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return flags.run(cmd) },
	}
	flags.subject.addTo(cmd)
	addOutFlag(cmd, &flags.out)
	addHTTP1Flag(cmd, &flags.http1)
	cmd.Flags().IntSliceVar(&flags.tenants, "tenants", []int{10, 100}, "`NUMBERS` of background tenants at which to measure")
	cmd.Flags().Var(&flags.samples, "samples", "samples of the floors, remove and add; other metrics get a tenth, but 20 where this allows")
	cmd.Flags().StringSliceVar(&flags.metrics, "metrics", bench.Metrics(), "`NAMES` of what to measure")
	cmd.Flags().BoolVar(&flags.baselines, "baselines", false, "also measure the reference controller on "+strings.Join(baseline.Names(), " and ")+" informers")
	cmd.Flags().StringVar(&flags.compare, "compare", "", "exit 1 on a regression against this bench.json `FILE`")
	cmd.MarkFlagsMutuallyExclusive("baselines", "subject")
	cmd.MarkFlagsMutuallyExclusive("baselines", "bug")
	_ = cmd.MarkFlagFilename("compare", "json")
	_ = cmd.RegisterFlagCompletionFunc("metrics", cobra.FixedCompletions(bench.Metrics(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (f *benchFlags) run(cmd *cobra.Command) error {
	plan, err := f.plan(cmd)
	if err != nil {
		return err
	}
	earlier, err := f.earlierRun(cmd, plan)
	if err != nil {
		return err
	}
	if err := report.CheckBaseline(f.out, f.compare); err != nil {
		return err
	}
	folder, err := report.Open(f.out)
	if err != nil {
		return environmentError(err)
	}
	defer folder.Close()

	terminal := cmd.OutOrStdout()
	bar := report.NewBar(terminal)
	plan.Progress = bar.Show
	measured := secret.MaskedCopy(bench.Run(cmd.Context(), plan, terminal))
	bar.Clear()
	bench.Print(terminal, measured)
	if earlier != nil {
		changes := plan.Compare(earlier, measured)
		bench.PrintChanges(terminal, changes)
		measured.Comparison = bench.Verdict(changes)
	}
	notes, err := folder.FinishBench(measured, bench.GoFormat(measured), f.compare)
	for _, note := range notes {
		cmd.Println(plain.Line(note))
	}
	return concludeBench(measured, err)
}

func (f *benchFlags) plan(cmd *cobra.Command) (plan bench.Plan, err error) {
	plan = bench.Plan{Tenants: f.tenants, Samples: int(f.samples), Metrics: f.metrics, HTTP1: f.http1}
	if len(f.tenants) == 0 || slices.Min(f.tenants) < 1 || slices.Max(f.tenants) > maxBackground {
		return plan, fmt.Errorf("--tenants: want whole numbers from 1 to %d, such as 10,100", maxBackground)
	}
	isUnknown := func(metric string) bool { return !slices.Contains(bench.Metrics(), metric) }
	if len(f.metrics) == 0 || slices.ContainsFunc(f.metrics, isUnknown) {
		return plan, fmt.Errorf("--metrics %q: choose from %s", strings.Join(f.metrics, ","), strings.Join(bench.Metrics(), ", "))
	}
	// The baselines are variants of the reference controller, so ./kubechurn.yaml plays no part.
	f.subject.reference = f.subject.reference || f.baselines
	if plan.Subject, err = f.subject.load(cmd); err != nil || !f.baselines {
		return plan, err
	}
	for _, name := range baseline.Names() {
		s, err := referenceSubject("")
		if err != nil {
			return plan, err
		}
		for i := range s.Processes {
			s.Processes[i].Command = append(s.Processes[i].Command, "--baseline="+name)
		}
		plan.Baselines = append(plan.Baselines, bench.Contender{Of: name, Subject: s})
	}
	return plan, nil
}

// earlierRun reads the file that --compare names. An empty value, as from an unset shell variable, is an error, because
// it would silently compare nothing.
func (f *benchFlags) earlierRun(cmd *cobra.Command, plan bench.Plan) (*result.Bench, error) {
	if !cmd.Flags().Changed("compare") {
		return nil, nil
	}
	if f.compare == "" {
		return nil, errors.New("--compare needs a value")
	}
	earlier, err := report.ReadBench(f.compare)
	if err != nil {
		return nil, err
	}
	if err := plan.CheckBaseline(earlier); err != nil {
		return nil, fmt.Errorf("cannot compare with %s: %w", f.compare, err)
	}
	return earlier, nil
}

// concludeBench turns a benchmark's result into the command's error. A regression outranks whatever else went wrong.
func concludeBench(b *result.Bench, problem error) error {
	if b.Error != "" {
		problem = errors.Join(errors.New(b.Error), problem)
	}
	switch b.Comparison {
	case result.Fail:
		return &exitError{status: exitViolation, cause: errors.Join(errors.New("the subject is slower than in the earlier run"), problem)}
	case result.Inconclusive:
		problem = errors.Join(problem, errors.New("the two runs could not be compared in full"))
	}
	return environmentError(problem)
}
