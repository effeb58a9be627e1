package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/suite"
)

// count is a flag for a whole number of at least 1.
type count int

func (c *count) String() string { return strconv.Itoa(int(*c)) }
func (c *count) Type() string   { return "N" }

func (c *count) Set(text string) error {
	const most = 1_000_000
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		return fmt.Errorf("want a whole number from 1 to %d", most)
	}
	*c = count(n)
	return nil
}

// shard is the --shard flag. Its zero value means the whole run.
type shard struct{ index, count int }

func (s *shard) Type() string { return "I/N" }

func (s *shard) String() string {
	if s.count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.index, s.count)
}

func (s *shard) Set(text string) error {
	before, after, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(before)
	count, countErr := strconv.Atoi(after)
	if indexErr != nil || countErr != nil || index < 1 || index > count {
		return errors.New("want I/N with I from 1 to N, such as 2/3")
	}
	*s = shard{index, count}
	return nil
}

func addShardFlag(cmd *cobra.Command, s *shard) {
	cmd.Flags().Var(s, "shard", "run every Nth scenario or plan, starting with the Ith; kubechurn report merges the shards")
}

func addParallelFlag(cmd *cobra.Command, workers *count) {
	*workers = count(suite.DefaultWorkers())
	cmd.Flags().Var(workers, "parallel", "number of workers, each with a control plane of its own")
}

func addRepeatFlag(cmd *cobra.Command, times *count) {
	*times = 1
	cmd.Flags().Var(times, "repeat", "run everything this many times")
}

func addHTTP1Flag(cmd *cobra.Command, http1 *bool) {
	cmd.Flags().BoolVar(http1, "http1", false, "serve the subject over HTTP/1.1 instead of HTTP/2")
}
