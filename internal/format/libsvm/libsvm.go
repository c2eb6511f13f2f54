// Package libsvm reads the text format of LIBSVM, LIBLINEAR and SVMlight: on
// each line a label, then index:value pairs.
package libsvm

import (
	"context"
	"io"

	"github.com/descent/descent/internal/block"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/format/lines"
)

// A Reader reads one data set, from one stream or several in turn.
type Reader struct {
	Threads int
	// SkipLabels ignores labels, and lets rows go without.
	SkipLabels bool

	labels fileLabels
	raw    []block.Raw
}

// A piece is what a parser made of one chunk.
type piece struct {
	block.Raw
	labels chunkLabels
}

// Gather adds a stream's rows to the set that Learn will return.
func (r *Reader) Gather(ctx context.Context, source string, in io.Reader) error {
	return r.run(ctx, source, in, (*block.Builder).Raw, func(raw block.Raw) error {
		r.raw = append(r.raw, raw)
		return nil
	})
}

// Learn returns the rows gathered, with a schema learned from them.
func (r *Reader) Learn() (*block.Set, error) {
	if err := r.labels.mixed(); err != nil {
		return nil, err
	}
	blocks, schema := block.Number(r.raw, r.Threads)
	return block.NewSet(blocks, schema, r.labels.names), nil
}

// Scan reads a stream under an existing schema, and passes its rows to visit a
// block at a time, in order. A label has one code in all the sets.
func (r *Reader) Scan(ctx context.Context, source string, in io.Reader, schema *feature.IndexMap, visit func(*block.Set) error) error {
	pack := func(rows *block.Builder) block.Raw {
		rows.Translate(schema)
		return block.Raw{Block: rows.Block()}
	}
	return r.run(ctx, source, in, pack, func(raw block.Raw) error {
		if err := r.labels.mixed(); err != nil {
			return err
		}
		return visit(block.NewSet([]*block.Block{raw.Block}, schema, r.labels.names))
	})
}

func (r *Reader) run(ctx context.Context, source string, in io.Reader,
	pack func(*block.Builder) block.Raw, deliver func(block.Raw) error,
) error {
	return lines.Job[piece]{
		Source:  source,
		Threads: r.Threads,
		NewParser: func() lines.Parser[piece] {
			p := &parser{skipLabels: r.SkipLabels}
			return func(chunk []byte) (piece, int, error) {
				count, err := p.parse(chunk)
				if err != nil {
					return piece{}, count, err
				}
				return piece{pack(&p.rows), p.labels}, count, nil
			}
		},
		Deliver: func(p piece, firstLine int) error {
			p.Place(source, firstLine)
			r.labels.adopt(p.labels, p.Label, source, firstLine)
			return deliver(p.Raw)
		},
	}.Run(ctx, in)
}
