package report

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/report/digest"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

const (
	redrawEvery = 100 * time.Millisecond
	// A run of more than mostListed scenarios prints no line for each. It reports its progress in progressParts steps.
	mostListed    = 20
	progressParts = 4
)

// Console prints a run's progress. It is safe for concurrent use.
type Console struct {
	w           io.Writer
	colours     palette
	total       int
	isCondensed bool
	stop        func()

	mu        sync.Mutex
	status    *statusLine // nil unless w is a terminal
	running   []running
	finished  int
	failed    int
	partsDone int
}

type running struct {
	name, step string
	since      time.Time
}

// NewConsole prints to w, with colour and a live status line if that is a terminal.
// total is the number of scenarios to come, or 0 if that is unknown. Close the Console when the run is over.
func NewConsole(w io.Writer, total int) *Console {
	c := &Console{w: w, total: total, isCondensed: total > mostListed, stop: func() {}, status: newStatusLine(w)}
	if c.status != nil {
		c.colours.on = os.Getenv("NO_COLOR") == ""
		done := make(chan struct{})
		var redrawing sync.WaitGroup
		redrawing.Go(func() { c.redrawUntil(done) })
		c.stop = sync.OnceFunc(func() {
			close(done)
			redrawing.Wait()
		})
	}
	return c
}

// Started adds a scenario to the status line.
func (c *Console) Started(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running = append(c.running, running{name: name, since: time.Now()})
}

// Step says what a started scenario is doing now.
func (c *Console) Step(name, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := c.find(name); i >= 0 {
		c.running[i].step = text
	}
}

// Finished prints a result, and takes its scenario off the status line.
func (c *Console) Finished(s result.Scenario) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := c.find(digest.Title(&s), s.Name); i >= 0 {
		c.running = slices.Delete(c.running, i, i+1)
	}
	c.finished++
	if s.Verdict == result.Fail {
		c.failed++
	}
	switch done := c.finished * progressParts / max(c.total, 1); {
	case !c.isCondensed:
		c.print(describeBriefly(&s, c.colours))
	case c.status == nil && done > c.partsDone && done < progressParts:
		c.partsDone = done
		c.print("[" + c.count() + "]")
	}
}

// PassedOver takes a scenario that does not apply to the subject off the status line, and out of the total.
func (c *Console) PassedOver(s result.Scenario) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := c.find(digest.Title(&s), s.Name); i >= 0 {
		c.running = slices.Delete(c.running, i, i+1)
	}
	c.total--
}

// Println prints text above the status line.
func (c *Console) Println(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.print(plain.Text(text))
}

// Close removes the status line. It may be called twice, and the Console still prints afterwards.
func (c *Console) Close() {
	c.stop()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.status.show("")
	c.status = nil
}

func (c *Console) find(names ...string) int {
	return slices.IndexFunc(c.running, func(r running) bool { return slices.Contains(names, r.name) })
}

func (c *Console) print(text string) {
	c.status.show("")
	fmt.Fprintln(c.w, text)
}

// redrawUntil draws on a clock and not on each step, since a soak takes thousands of steps a minute.
func (c *Console) redrawUntil(done <-chan struct{}) {
	ticker := time.NewTicker(redrawEvery)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return
		case now := <-ticker.C:
			c.mu.Lock()
			c.status.show(c.progress(now))
			c.mu.Unlock()
		}
	}
}

func (c *Console) count() string {
	count := fmt.Sprintf("%d done", c.finished)
	if c.total > 0 {
		count = fmt.Sprintf("%d/%d", c.finished, c.total)
	}
	if c.failed > 0 {
		count += fmt.Sprintf(", %d failed", c.failed)
	}
	return count
}

func (c *Console) progress(now time.Time) string {
	if len(c.running) == 0 {
		return ""
	}
	var parts []string
	for _, r := range c.running {
		part := fmt.Sprintf("%s %s", r.name, now.Sub(r.since).Truncate(time.Second))
		if r.step != "" {
			part += ": " + r.step
		}
		parts = append(parts, part)
	}
	return plain.Line("[" + c.count() + "] " + strings.Join(parts, " | "))
}
