// Package vw reads the text format of Vowpal Wabbit:
//
//	[label] [importance] [tag]|namespace[:scale] feature[:value] ... |namespace ...
package vw

import (
	"cmp"
	"context"
	"fmt"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/labels"
	"github.com/descent/descent/internal/read/lines"
)

// A Reader reads one data set, from one file or several in turn.
type Reader struct {
	format.Settings
	Coding *feature.Coding
	// Training adds new names to the coding.
	Training bool
	// Distinct adds up a row's repeats of a feature, which a stream can do without.
	Distinct bool
	// KeepTags puts each row's tag in the notes.
	KeepTags bool

	seen       labels.File
	namespaces map[string]bool // those of the coding's that rows have had
}

// Read passes a file's rows to the sink.
func (r *Reader) Read(ctx context.Context, file *input.File) error {
	if r.namespaces == nil {
		r.namespaces = map[string]bool{}
	}
	r.seen.Policy = r.Labels
	source := fault.Lines(file.Name)
	return format.ParseLines(ctx, file, lines.Job{Source: source, Threads: r.Threads, NewParser: func() lines.Parser {
		p := &parser{Reader: r, source: source, transcoded: file.Transcoded, namer: feature.NewNamer(r.Coding, r.Training)}
		if r.KeepsHashedNames {
			p.namer.TakeHashedNames()
		} else {
			p.mask = 1<<r.Coding.HashBits - 1
		}
		const room = 256 // for appendShort
		p.name, p.products = make([]byte, 0, room), make([]byte, 0, room)
		for _, name := range r.Coding.VW.Ignored {
			p.watch(name).ignored = true
		}
		for _, cross := range r.Coding.VW.Crosses {
			p.crosses = append(p.crosses, [2]*namespace{p.watch(cross[0]), p.watch(cross[1])})
		}
		return p
	}})
}

// CheckNamespaces refuses a namespace to cross or to ignore that no row has had.
func (r *Reader) CheckNamespaces() error {
	named := r.Coding.VW.Ignored
	for _, cross := range r.Coding.VW.Crosses {
		named = append(cross[:], named...)
	}
	for _, name := range named {
		if !r.namespaces[name] {
			return fmt.Errorf("no row has the namespace %s; give its whole name", text.Quote(name))
		}
	}
	return nil
}

type parser struct {
	*Reader
	source     fault.Source
	transcoded bool
	namer      *feature.Namer
	watched    []*namespace
	crosses    [][2]*namespace

	rows   block.Builder
	labels labels.Chunk
	piece  format.Piece
	// mask, if not 0, makes an index of a hash, which spares the namer.
	mask           uint32
	name, products []byte
	large          bool // some value may overflow
}

func (p *parser) Deliver(firstLine int) error {
	if p.namer.Provisional() {
		if err := p.namer.Publish(p.rows.Index); err != nil {
			return err
		}
		p.piece.Raw = p.Sink.Pack(&p.rows)
	}
	for _, n := range p.watched {
		p.namespaces[n.space] = p.namespaces[n.space] || n.seen
	}
	var mixed error
	p.piece.Block, mixed = p.seen.Adopt(p.labels, p.piece.Block, p.source, firstLine)
	p.piece.LabelNames = p.seen.Names()
	return cmp.Or(p.Sink.Take(p.piece), mixed)
}

func (p *parser) watch(space string) *namespace {
	if p.find([]byte(space)) == nil {
		p.watched = append(p.watched, &namespace{space: space, text: make([]byte, 0, cap(p.name))})
	}
	return p.find([]byte(space))
}
