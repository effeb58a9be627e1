package specimen

import (
	"fmt"
)

// descriptorPerCycle opens a journal for each tenant, and does not close it when the tenant leaves.
func descriptorPerCycle(c *controller) {
	c.afterJoin(func(t *tenant) {
		journal, err := c.scratchFile("journal-")
		if err == nil {
			_, err = fmt.Fprintln(journal, t.name, "joined")
		}
		if err != nil {
			c.log.Error("cannot write the journal", "namespace", t.name, "error", err)
		}
	})
}
