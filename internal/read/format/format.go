// Package format is what the readers of the several file formats share.
package format

import (
	"context"

	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/labels"
	"github.com/descent/descent/internal/read/lines"
)

// Settings are those of every reader.
type Settings struct {
	Threads int
	// Unlabelled ignores labels, and lets rows go without.
	Unlabelled bool
	// KeepsHashedNames fills in the notes' HashedNames.
	KeepsHashedNames bool
	// Labels is for the formats that have a label at the start of each line.
	Labels labels.Policy
	Sink   Sink
}

// A Sink is where a reader's rows go.
type Sink interface {
	// Pack stores a builder's rows and resets it. Several threads call it at once.
	Pack(*block.Builder) block.Raw
	// Take gets what Pack stored, one piece at a time and in order.
	Take(Piece) error
}

// A Piece is some consecutive rows.
type Piece struct {
	block.Raw
	// LabelNames is what labels stand for, or nil if they are numbers. A later
	// piece's list extends an earlier one's.
	LabelNames []string
	Notes      block.Notes
}

// ParseLines runs a job on the whole of a file.
func ParseLines(ctx context.Context, file *input.File, job lines.Job) error {
	text, err := file.Text()
	if err != nil {
		return err
	}
	defer text.Close()
	job.Eager = file.Live()
	job.Store = file.Store()
	return job.Run(ctx, text)
}
