package result

import "testing"

func TestExitCode(t *testing.T) {
	pass, fail, unsure, skipped := Scenario{Verdict: Pass}, Scenario{Verdict: Fail}, Scenario{Verdict: Inconclusive}, Scenario{Verdict: Skipped}
	violation := []Violation{{Check: "crash"}}
	for name, c := range map[string]struct {
		scenarios []Scenario
		runError  string
		want      int
	}{
		"all passed":               {[]Scenario{pass, pass}, "", 0},
		"some skipped":             {[]Scenario{pass, skipped}, "", 0},
		"waived":                   {[]Scenario{{Verdict: Pass, Waived: violation}}, "", 0},
		"failed":                   {[]Scenario{pass, fail}, "", 1},
		"a failure outranks all":   {[]Scenario{unsure, {Verdict: Skipped, Requested: true}, fail}, "interrupted", 1},
		"a violation in a pass":    {[]Scenario{{Verdict: Pass, Violations: violation}}, "", 1},
		"inconclusive":             {[]Scenario{pass, unsure}, "", 3},
		"ended early":              {[]Scenario{pass}, "interrupted", 3},
		"nothing ran":              {nil, "", 3},
		"all skipped":              {[]Scenario{skipped, skipped}, "", 3},
		"a named scenario skipped": {[]Scenario{pass, {Verdict: Skipped, Requested: true}}, "", 3},
		"no verdict":               {[]Scenario{pass, {}}, "", 3},
	} {
		if got := (&Report{Scenarios: c.scenarios, Error: c.runError}).ExitCode(); got != c.want {
			t.Errorf("%s: exit code %d, want %d", name, got, c.want)
		}
	}
}

func TestCount(t *testing.T) {
	r := Report{Scenarios: []Scenario{{Verdict: Pass}, {Verdict: Fail}, {Verdict: Pass}}}
	if got := [3]int{r.Count(Pass), r.Count(Fail), r.Count(Skipped)}; got != [3]int{2, 1, 0} {
		t.Errorf("passed, failed and skipped: %v", got)
	}
}
