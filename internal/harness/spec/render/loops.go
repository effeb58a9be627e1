package render

import (
	"fmt"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

// maxLoopSteps is the most numbers that until and untilStep may count in one chart.
const maxLoopSteps = 5_000_000

// boundedLoops wraps the functions with which charts count. The limits on memory and time would stop a huge loop too,
// but an error from here comes at once, and Helm adds the template's file and line to it.
func boundedLoops() template.FuncMap {
	count := sprig.TxtFuncMap()["untilStep"].(func(start, stop, step int) []int)
	steps := 0.0
	untilStep := func(start, stop, step int) ([]int, error) {
		if step != 0 {
			steps += max(0, (float64(stop)-float64(start))/float64(step))
		}
		if steps > maxLoopSteps {
			return nil, fmt.Errorf("the chart's loops have more than the limit of %d million steps", maxLoopSteps/1_000_000)
		}
		return count(start, stop, step), nil
	}
	until := func(stop int) ([]int, error) {
		if stop < 0 {
			return untilStep(0, stop, -1)
		}
		return untilStep(0, stop, 1)
	}
	return template.FuncMap{"until": until, "untilStep": untilStep}
}
