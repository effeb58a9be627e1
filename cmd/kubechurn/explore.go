package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/explore"
)

const defaultPlans = 100

type exploreFlags struct {
	options        explore.Options
	subject        subjectFlags
	out, traffic   string
	workers, plans count
	shard          shard
}

func exploreCommand() *cobra.Command {
	var flags exploreFlags
	cmd := &cobra.Command{
		Use:   "explore",
		Short: "Generate scenarios from the subject's own traffic, and shrink those that fail",
		Example: `  kubechurn explore --subject kubechurn.yaml
  kubechurn explore --subject kubechurn.yaml --seed 7 --budget 5m --keep-going
  kubechurn explore --bug stuck-failed
  kubechurn explore --traffic learned/traffic.json --shard 1/3 --out shard-1`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := flags.resolve(cmd)
			if err != nil {
				return err
			}
			return conclude(explore.Run(cmd.Context(), options, flags.subject.output(cmd, flags.out)))
		},
	}
	flags.subject.addTo(cmd)
	addOutFlag(cmd, &flags.out)
	addParallelFlag(cmd, &flags.workers)
	addShardFlag(cmd, &flags.shard)
	addHTTP1Flag(cmd, &flags.options.HTTP1)
	cmd.Flags().Uint64Var(&flags.options.Seed, "seed", 1, "the same `N` gives the same plans, though not the same timing")
	cmd.Flags().Var(&flags.plans, "plans", fmt.Sprintf("number of plans, over all shards (default %d, or no limit with --budget)", defaultPlans))
	cmd.Flags().DurationVar(&flags.options.Budget, "budget", 0, "start no plan after this `TIME`, such as 5m")
	cmd.Flags().BoolVar(&flags.options.KeepGoing, "keep-going", false, "go on after a failure")
	cmd.Flags().StringVar(&flags.traffic, "traffic", "", "plan from the traffic.json `FILE` of an earlier run")
	_ = cmd.MarkFlagFilename("traffic", "json")
	return cmd
}

func (f *exploreFlags) resolve(cmd *cobra.Command) (options explore.Options, err error) {
	options = f.options
	options.Plans, options.Workers = int(f.plans), int(f.workers)
	options.Shard, options.Shards = f.shard.index, f.shard.count
	if options.Plans == 0 && options.Budget == 0 {
		options.Plans = defaultPlans
	}
	switch {
	case cmd.Flags().Changed("budget") && options.Budget <= 0:
		return options, errors.New("--budget must be a time above zero, such as 5m")
	case cmd.Flags().Changed("traffic") && f.traffic == "":
		return options, errors.New("--traffic needs a value")
	case options.Plans > 0 && options.Shards > options.Plans:
		return options, fmt.Errorf("%d shards are too many for %d plans", options.Shards, options.Plans)
	}
	if options.Subject, err = f.subject.load(cmd); err == nil && f.traffic != "" {
		options.Traffic, err = explore.LoadTraffic(f.traffic, options.Subject)
	}
	return options, err
}
