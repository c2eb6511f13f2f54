// Package libsvm reads the text format of LIBSVM, LIBLINEAR and SVMlight: on
// each line a label, then index:value pairs.
package libsvm

import (
	"cmp"
	"context"

	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/labels"
	"github.com/descent/descent/internal/read/lines"
)

// A Reader reads one data set, from one file or several in turn.
type Reader struct {
	format.Settings
	// HashBits, if not 0, keeps only that many of the low bits of an index.
	HashBits int

	seen labels.File
}

// Read passes a file's rows to the sink.
func (r *Reader) Read(ctx context.Context, file *input.File) error {
	r.seen.Policy = r.Labels
	source := fault.Lines(file.Name)
	err := format.ParseLines(ctx, file, lines.Job{
		Source: source, Threads: r.Threads, NewParser: func() lines.Parser { return &parser{Reader: r, source: source} },
	})
	return cmp.Or(err, r.seen.CheckBare())
}

func (p *parser) Deliver(firstLine int) error {
	var mixed error
	p.packed.Block, mixed = p.seen.Adopt(p.labels, p.packed.Block, p.source, firstLine)
	return cmp.Or(p.Sink.Take(format.Piece{Raw: p.packed, LabelNames: p.seen.Names(), Notes: p.notes}), mixed)
}
