package main

import (
	"io"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestExploreRefusesBadArguments(t *testing.T) {
	for args, complaint := range map[string]string{
		"--plans 0":              "whole number",
		"--seed -1":              "--seed",
		"--budget 0s":            "above zero",
		"--budget -5m":           "above zero",
		"--budget soon":          "--budget",
		"--shard 4/3":            "I/N",
		"--plans 2 --shard 1/3":  "too many",
		"--traffic=":             "needs a value",
		"--traffic missing.json": "missing.json",
		"--bug none":             "unknown bug",
		"scenario.yaml":          "scenario.yaml",
	} {
		t.Run(args, func(t *testing.T) {
			g := NewWithT(t)
			var stderr strings.Builder
			line := append([]string{"explore", "--out", t.TempDir()}, strings.Fields(args)...)
			g.Expect(execute(t.Context(), line, io.Discard, &stderr)).To(Equal(exitBadInput))
			g.Expect(stderr.String()).To(ContainSubstring(complaint))
		})
	}
}
