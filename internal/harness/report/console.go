package report

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/report/digest"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

const (
	redrawEvery = 100 * time.Millisecond
	// longestSilence is how long output that is no terminal goes without a line.
	longestSilence = 20 * time.Second
	// A run of more than mostListed scenarios prints no line for each.
	mostListed = 20
)

// Console prints a run's progress. It is safe for concurrent use.
type Console struct {
	w           io.Writer
	colours     palette
	isCondensed bool
	stop        func()

	mu     sync.Mutex
	status *statusLine // nil unless w is a terminal
	progress
	lastPrinted time.Time
}

// NewConsole prints to w, with colour if that is a terminal.
// total is the number of scenarios to come, or 0 if that is unknown. Close the Console when the run is over.
func NewConsole(w io.Writer, total int) *Console {
	c := &Console{w: w, progress: progress{total: total}, isCondensed: total > mostListed, stop: func() {}, status: newStatusLine(w), lastPrinted: time.Now()}
	c.colours.on = c.status != nil && os.Getenv("NO_COLOR") == ""
	return c
}

// ShowProgress keeps the status line current until Close. Without a terminal, it prints that line whenever nothing has
// been printed for a while.
func (c *Console) ShowProgress() {
	done := make(chan struct{})
	var redrawing sync.WaitGroup
	redrawing.Go(func() { c.redrawUntil(done) })
	c.stop = sync.OnceFunc(func() {
		close(done)
		redrawing.Wait()
	})
}

// Expect fixes the total, as those that have finished and these. From then on the status line has an estimate.
func (c *Console) Expect(upcoming []Upcoming) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expect(upcoming)
}

// Started adds a scenario to the status line. awaited may be nil. It names what the scenario is waiting for, if anything.
func (c *Console) Started(name string, awaited func() string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running = append(c.running, running{name: name, since: time.Now(), awaited: awaited})
}

// Step says what a started scenario is doing now.
func (c *Console) Step(name, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := c.find(name); i >= 0 {
		c.running[i].step = text
		c.advance(name, 1)
	}
}

// Finished prints a result, and takes its scenario off the status line.
func (c *Console) Finished(s result.Scenario) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop(digest.Title(&s), s.Name)
	c.finished++
	if s.Verdict == result.Fail {
		c.failed++
	}
	if !c.isCondensed {
		c.print(describeBriefly(&s, c.colours))
	}
}

// PassedOver is Finished for a scenario that does not apply to the subject, and prints nothing. It counts the scenario
// as finished only if that had started, and so is part of the total.
func (c *Console) PassedOver(s result.Scenario) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.drop(digest.Title(&s), s.Name) {
		c.finished++
	}
}

// Dropped takes something other than a scenario off the status line.
func (c *Console) Dropped(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop(name)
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

func (c *Console) print(text string) {
	c.status.show("")
	fmt.Fprintln(c.w, text)
	c.lastPrinted = time.Now()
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
			if c.status != nil && len(c.running) > 0 {
				c.status.show(c.describe(now, len(c.running)))
			} else if c.status == nil && now.Sub(c.lastPrinted) >= longestSilence && !c.isOver() {
				c.print(c.describe(now, 1))
			}
			c.mu.Unlock()
		}
	}
}
