package report

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

const (
	// maxHistoryBytes is several million events, and keeps a damaged archive from taking all memory.
	maxHistoryBytes = 1 << 30
	logTailBytes    = 8 << 10
)

func writeHistory(w io.Writer, h *history.History) error {
	zipped, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return err
	}
	return cmp.Or(json.NewEncoder(zipped).Encode(h), zipped.Close())
}

// ReadHistory reads a history that a report in the folder names.
func ReadHistory(dir, name string) (*history.History, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return savedFiles{root}.History(name)
}

// savedFiles reads back what Add wrote.
type savedFiles struct{ root *os.Root }

func (s savedFiles) History(name string) (*history.History, error) {
	file, err := openRegular(s.root, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var h history.History
	if err := json.NewDecoder(io.LimitReader(unzipped, maxHistoryBytes)).Decode(&h); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	h.Upgrade()
	return &h, nil
}

func (s savedFiles) LogTail(name string) (string, error) {
	file, err := openRegular(s.root, name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	start := max(info.Size()-logTailBytes, 0)
	tail, err := io.ReadAll(io.NewSectionReader(file, start, logTailBytes))
	if _, whole, found := bytes.Cut(tail, []byte{'\n'}); start > 0 && found && len(whole) > 0 {
		tail = whole
	}
	return string(tail), err
}
