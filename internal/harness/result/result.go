// Package result holds verdicts, in the shape in which report.json stores them.
package result

import "github.com/kubechurn/kubechurn/internal/harness/history"

// FormatVersion is the version of report.json that this build writes.
const FormatVersion = 1

// Verdict is the judgement on one scenario.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
	Skipped      Verdict = "skipped"
)

// Report is one run of one subject.
type Report struct {
	Version int    `json:"version"`
	Subject string `json:"subject"`
	// SubjectFile is the subject file as the command line named it. It is empty for the reference controller.
	SubjectFile string `json:"subjectFile,omitempty"`
	// Kubernetes is the API server's version, as in "v1.34.3", if one started. The first release has none.
	Kubernetes string  `json:"kubernetes,omitempty"`
	Seconds    float64 `json:"seconds"`
	// Findings is the result of Group on Scenarios. It is stored for scripts, and never read back.
	Findings  []Finding  `json:"findings"`
	Scenarios []Scenario `json:"scenarios"`
	// Checked counts, for every check, the scenarios in which it had something to judge. The first release has none.
	Checked map[string]int `json:"checked,omitempty"`
	// NotApplicable has the built-in scenarios that test something which the subject does not do, each with the reason.
	NotApplicable map[string]string `json:"notApplicable,omitempty"`
	// Idle and RBAC are figures from every run of the subject, and bear on no verdict.
	Idle *Idle `json:"idle,omitempty"`
	RBAC *RBAC `json:"rbac,omitempty"`
	// Notes qualify the whole run: a process that ran as cluster admin, skipped manifests, unused waivers.
	Notes []string `json:"notes,omitempty"`
	// Error says why the run ended early, if it did.
	Error string `json:"error,omitempty"`
	Shard *Shard `json:"shard,omitempty"`

	Bench *Bench `json:"-"`
}

// Shard places a report among those of one split run.
type Shard struct {
	// Index counts from 1.
	Index int `json:"index"`
	Count int `json:"count"`
	// Selection fingerprints the whole run's scenarios or plans, so that shards of different runs are not merged.
	Selection string `json:"selection"`
}

// Scenario is the result of one run of one scenario.
type Scenario struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Seconds float64 `json:"seconds"`
	// File replays a failure. It is relative to the report's folder.
	File       string      `json:"file,omitempty"`
	Violations []Violation `json:"violations"`
	// Waived violations are shown and do not count.
	Waived []Violation `json:"waived,omitempty"`
	// Expected holds the violations of a historic bug under repro, where they are the wanted outcome.
	Expected []Violation `json:"expected,omitempty"`
	// Excused describes the finished results that were lost in a way in which a correct controller might lose them.
	Excused []string `json:"excused,omitempty"`
	// Reason explains an inconclusive or skipped verdict.
	Reason string `json:"reason,omitempty"`
	// NotChecked has every check that had nothing to judge, with the reason.
	NotChecked map[string]string `json:"notChecked,omitempty"`
	// PartlyChecked has every check that judged some processes and not another, with the reason.
	PartlyChecked map[string]string `json:"partlyChecked,omitempty"`
	// Tried names the points with which the scenario passed, if it is a sweep.
	Tried []string `json:"tried,omitempty"`
	Sweep Sweep    `json:"sweep,omitzero"`
	// Steps is the number of steps that the scenario takes when it runs to its end.
	Steps int `json:"steps,omitempty"`
	// CutShort means that not all the steps ran.
	CutShort    bool     `json:"cutShort,omitempty"`
	Notes       []string `json:"notes,omitempty"`
	Description string   `json:"description,omitempty"`
	// Source is the file that the scenario was read from.
	Source string `json:"source,omitempty"`
	// Run counts from 1 under --repeat, and is 0 otherwise.
	Run int `json:"run,omitempty"`
	// Requested is set when the user named this scenario, so that skipping it is no success.
	Requested bool `json:"requested,omitempty"`
	// Replay is the command that runs a failure again.
	Replay string `json:"replay,omitempty"`
	// Logs maps a process to its log, and HistoryFile holds History. Both are relative to the report's folder.
	Logs        map[string]string `json:"logs,omitempty"`
	HistoryFile string            `json:"history,omitempty"`

	// Inapplicable marks a skipped scenario that is about something which the subject does not do.
	Inapplicable bool `json:"-"`

	// Narrowed is the text of a scenario that replays a failed sweep with only the points that failed.
	Narrowed []byte `json:"-"`

	History *history.History `json:"-"`
	// Output maps a process to what it printed, cut to a bounded size.
	Output map[string][]byte `json:"-"`
}

// Sweep counts the points of a scenario that is run once for each write, read, change or unusual input.
type Sweep struct {
	Points int `json:"points"`
	// Run is less than Points where the default suite and the slow set share a sweep.
	Run int `json:"run"`
	// Covered leaves out the points whose request did not come again, and the inputs that a dry run refused.
	Covered int `json:"covered"`
}

// Plus adds up two sweeps.
func (s Sweep) Plus(other Sweep) Sweep {
	return Sweep{s.Points + other.Points, s.Run + other.Run, s.Covered + other.Covered}
}

// Violation is one broken promise.
type Violation struct {
	Check     string `json:"check"`
	Process   string `json:"process,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Message   string `json:"message"`
	// Finding is the ID of its apparent cause. The first release has none.
	Finding string `json:"finding,omitempty"`
	// Identity is the evidence from which that ID is made.
	Identity Identity `json:"identity,omitzero"`
	// Probes names the probes whose work the violation is about. Only reports of earlier releases have more than one.
	Probes []string `json:"probes,omitempty"`
	// Evidence is printed under the message, a line each: the watches left open, a stack, a log excerpt.
	Evidence []string `json:"evidence,omitempty"`
	// Owed says what the subject owed, by when, and what moved that deadline.
	Owed string `json:"owed,omitempty"`
	// Requests describes the requests that were held or refused before the violation. Log is what the subject printed
	// about it.
	Requests    []string `json:"requests,omitempty"`
	Log         []string `json:"log,omitempty"`
	LikelyCause string   `json:"likelyCause,omitempty"`
	// Step numbers the step during which the promise was broken, and Line is its line in the scenario's source.
	Step int `json:"step,omitempty"`
	Line int `json:"line,omitempty"`
	// AtSeconds is the time in the history.
	AtSeconds float64 `json:"atSeconds"`
	// EndedScenario means that the remaining steps were dropped for it.
	EndedScenario bool `json:"endedScenario,omitempty"`
	// Waiver is the reason given for a waived violation.
	Waiver string `json:"waiver,omitempty"`
}
