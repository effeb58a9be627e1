// Command table writes the catalogue's defects into a page, in place of the table that is there.
package main

import (
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"

	"github.com/kubechurn/kubechurn/internal/specimen"
)

var table = regexp.MustCompile(`(?m)^\| Defect \|.*\n(\|.*\n)*`)

func main() {
	if err := rewrite(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func rewrite(path string) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if !table.Match(page) {
		return fmt.Errorf("%s has no table of defects", path)
	}
	rows := []byte("| Defect | Specimen | Control | Scenarios | Check |\n|---|---|---|---|---|\n")
	for _, e := range specimen.Catalogue() {
		if e.Control != "" {
			rows = fmt.Appendf(rows, "| %s | `%s` | `%s` | `%s` | `%s` |\n", e.Kind, e.Name, e.Control, strings.Join(e.Scenarios, "`, `"), strings.TrimSuffix(e.Check+"` or `"+e.Otherwise, "` or `"))
		}
	}
	return os.WriteFile(path, table.ReplaceAllLiteral(page, rows), 0o666)
}
