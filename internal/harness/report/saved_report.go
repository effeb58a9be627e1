package report

import "github.com/kubechurn/kubechurn/internal/harness/result"

// Load reads the report of a saved run, from its folder or its report.json.
func Load(input string) (*result.Report, error) {
	run, err := loadRun(input)
	if err != nil {
		return nil, err
	}
	if run.report == nil {
		return nil, badInput("%s is a benchmark, which has no findings", run.benchFile)
	}
	return run.report, nil
}
