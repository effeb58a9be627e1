package digest

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// Caveat is one line on what a run does and does not show.
type Caveat struct{ Label, Text string }

func (c Caveat) String() string { return c.Label + ": " + c.Text }

// The labels of caveats.
const (
	Checked       = "Checked (scenarios)"
	Kubernetes    = "Kubernetes"
	Unchecked     = "Not checked"
	partlyChecked = "Partly checked"
	waiverLabel   = "Waiver"
	sweepsLabel   = "Sweeps"
	excused       = "Excused"
	NotApplicable = "Not applicable"
)

// Caveats says what each waiver covered, where a lost result was excused, which checks judged something and how often,
// and which did not and why. The figures on idle traffic and RBAC come last.
func Caveats(r *result.Report) []Caveat {
	var caveats []Caveat
	for _, use := range waiverUses(r) {
		caveats = append(caveats, Caveat{waiverLabel, use.String()})
	}
	if names := withExcusedLosses(r); names != nil {
		text := fmt.Sprintf("a finished result was lost in %s, in a way that a correct controller may cause too; kubechurn explain says why", SomeOf(names))
		caveats = append(caveats, Caveat{excused, text})
	}
	if r.Kubernetes != "" {
		caveats = append(caveats, Caveat{Kubernetes, r.Kubernetes})
	}
	var counts []string
	for _, check := range slices.Sorted(maps.Keys(r.Checked)) {
		if n := r.Checked[check]; n > 0 {
			counts = append(counts, fmt.Sprint(check, " ", n))
		}
	}
	if counts != nil {
		caveats = append(caveats, Caveat{Checked, strings.Join(counts, ", ")})
	}
	if sweeps := sweepCoverage(r); sweeps != "" {
		caveats = append(caveats, Caveat{sweepsLabel, sweeps})
	}
	for _, line := range explained(neverChecked(r)) {
		caveats = append(caveats, Caveat{Unchecked, line})
	}
	for _, line := range explained(mostCommonReasons(r, func(s *result.Scenario) map[string]string { return s.PartlyChecked })) {
		caveats = append(caveats, Caveat{partlyChecked, line})
	}
	if reasons := inapplicable(r); reasons != nil {
		caveats = append(caveats, Caveat{NotApplicable, strings.Join(reasons, "; ")})
	}
	return append(caveats, figures(r)...)
}

// Row is one line of a table: a check or a scenario, how often it applied, and a remark.
type Row struct {
	Name   string
	Count  int
	Remark string
}

// CheckRows says of each check in how many scenarios it had something to judge, and what it could not see.
func CheckRows(r *result.Report) (rows []Row) {
	remarks := mostCommonReasons(r, func(s *result.Scenario) map[string]string { return s.PartlyChecked })
	maps.Copy(remarks, neverChecked(r))
	checks := slices.AppendSeq(slices.Collect(maps.Keys(r.Checked)), maps.Keys(remarks))
	for _, check := range slices.Compact(slices.Sorted(slices.Values(checks))) {
		rows = append(rows, Row{check, r.Checked[check], remarks[check]})
	}
	return rows
}

// IsCoverage reports whether the caveat is one that a table gives in full.
func (c Caveat) IsCoverage() bool {
	return slices.Contains([]string{Checked, Unchecked, partlyChecked, NotApplicable, Idle, UnusedRBAC}, c.Label)
}

// sweepCoverage sums up the points of all sweeps, and then gives each sweep's, those with the most left out first.
func sweepCoverage(r *result.Report) string {
	byName := map[string]result.Sweep{}
	for _, s := range r.Scenarios {
		if s.Sweep.Covered >= byName[s.Name].Covered && s.Sweep.Points > 0 {
			byName[s.Name] = s.Sweep
		}
	}
	if len(byName) == 0 {
		return ""
	}
	names, leftOut := slices.Sorted(maps.Keys(byName)), func(name string) int { return byName[name].Points - byName[name].Covered }
	slices.SortStableFunc(names, func(a, b string) int { return leftOut(b) - leftOut(a) })
	var all result.Sweep
	for i, name := range names {
		sweep := byName[name]
		all, names[i] = all.Plus(sweep), fmt.Sprintf("%s %d/%d", name, sweep.Covered, sweep.Points)
	}
	text := fmt.Sprintf("%d of %d points covered", all.Covered, all.Points)
	if all.Run < all.Points {
		text += fmt.Sprintf(", and %d not run, since the default suite and \"run slow\" divide them", all.Points-all.Run)
	}
	return text + ": " + strings.Join(names, ", ")
}

func withExcusedLosses(r *result.Report) (names []string) {
	for _, s := range r.Scenarios {
		if len(s.Excused) > 0 {
			names = append(names, s.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var faultName = regexp.MustCompile(`fault "[^"]*"`)

// inapplicable names the scenarios that were left out, by reason.
func inapplicable(r *result.Report) (lines []string) {
	names := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(r.NotApplicable)) {
		reason := faultName.ReplaceAllString(r.NotApplicable[name], "the fault")
		names[reason] = append(names[reason], name)
	}
	for _, reason := range slices.Sorted(maps.Keys(names)) {
		lines = append(lines, fmt.Sprintf("%s (%s)", reason, strings.Join(names[reason], ", ")))
	}
	return lines
}

// NotChecked lists the checks that had nothing to judge in one scenario that ran, each as "check: why".
func NotChecked(s *result.Scenario) []string {
	if !ran(s) {
		return nil
	}
	return explained(s.NotChecked)
}

func ran(s *result.Scenario) bool {
	return s.Verdict == result.Pass || s.Verdict == result.Fail || s.History != nil || s.HistoryFile != ""
}

func explained(reasons map[string]string) (lines []string) {
	for _, check := range slices.Sorted(maps.Keys(reasons)) {
		lines = append(lines, check+": "+reasons[check])
	}
	return lines
}

// neverChecked lists the checks that judged nothing in the whole run. Reports of the first release hold no counts,
// and list a check as not checked if it missed any one process, even where it then failed another.
func neverChecked(r *result.Report) map[string]string {
	reasons := mostCommonReasons(r, func(s *result.Scenario) map[string]string { return s.NotChecked })
	maps.DeleteFunc(reasons, func(check, _ string) bool {
		return r.Checked[check] > 0 || slices.ContainsFunc(r.Scenarios, func(s result.Scenario) bool {
			isOfCheck := func(v result.Violation) bool { return v.Check == check }
			return (s.Verdict == result.Pass || s.Verdict == result.Fail) && s.NotChecked[check] == "" ||
				slices.ContainsFunc(slices.Concat(s.Violations, s.Waived, s.Expected), isOfCheck)
		})
	})
	return reasons
}

// mostCommonReasons returns, for each check, the reason that the scenarios which ran give most often.
func mostCommonReasons(r *result.Report, reasonsOf func(*result.Scenario) map[string]string) map[string]string {
	times, best := map[[2]string]int{}, map[string]string{}
	for i := range r.Scenarios {
		if !ran(&r.Scenarios[i]) {
			continue
		}
		for check, why := range reasonsOf(&r.Scenarios[i]) {
			if times[[2]string{check, why}]++; times[[2]string{check, why}] > times[[2]string{check, best[check]}] {
				best[check] = why
			}
		}
	}
	return best
}

// waiverUse is what a waiver did to one finding in a run.
type waiverUse struct {
	name, reason        string
	violations          int
	scenarios, cutShort []string
}

func waiverUses(r *result.Report) []*waiverUse {
	uses := map[[2]string]*waiverUse{}
	for i := range r.Scenarios {
		s := &r.Scenarios[i]
		for _, v := range s.Waived {
			key := [2]string{cmp.Or(v.Finding, v.Check), v.Waiver}
			if uses[key] == nil {
				uses[key] = &waiverUse{name: key[0], reason: v.Waiver}
			}
			use := uses[key]
			use.violations, use.scenarios = use.violations+1, slices.Compact(append(use.scenarios, Title(s)))
			if v.EndedScenario {
				use.cutShort = slices.Compact(append(use.cutShort, Title(s)))
			}
		}
	}
	return slices.SortedFunc(maps.Values(uses), func(a, b *waiverUse) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.reason, b.reason))
	})
}

func (u *waiverUse) String() string {
	text := fmt.Sprintf("%s (%s) excused %s in %s", u.name, u.reason, plain.Count(u.violations, "violation", "violations"), SomeOf(u.scenarios))
	if len(u.cutShort) == 0 {
		return text
	}
	return text + ", and cut short " + SomeOf(u.cutShort)
}

// SomeOf lists the first few names, and counts the rest.
func SomeOf(names []string) string {
	const named = 4
	if len(names) > named {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:named], ", "), len(names)-named)
	}
	return strings.Join(names, ", ")
}
