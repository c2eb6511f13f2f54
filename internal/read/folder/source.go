package folder

import (
	"context"
	"slices"

	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/records"
)

// WithColumns returns a table with more columns after its own. It leaves out any that the table has already.
func WithColumns(source records.Source, columns []Column) records.Source {
	s := &widened{Source: source, layout: *source.Layout()}
	s.layout.Names = slices.Clone(s.layout.Names)
	for _, c := range columns {
		if cell.NewMatcher(s.layout.Names).Match(c.Name) == nil {
			s.layout.Names, s.values = append(s.layout.Names, c.Name), append(s.values, c.Value)
		}
	}
	if s.values == nil {
		return source
	}
	return s
}

type widened struct {
	records.Source
	layout records.Layout
	values []string
}

func (s *widened) Layout() *records.Layout { return &s.layout }

func (s *widened) Sample() *records.Batch { return s.widen(&records.Batch{}, s.Source.Sample()) }

func (s *widened) Each(ctx context.Context, wanted []bool, newWorker func() records.Worker) error {
	return s.Source.Each(ctx, wanted[:len(s.Source.Layout().Names)], func() records.Worker { return &widener{source: s, Worker: newWorker()} })
}

// widen sets a batch to a copy of another, with the values after each row.
func (s *widened) widen(wide, b *records.Batch) *records.Batch {
	text, spans := wide.Text[:0], wide.Spans[:0]
	text = append(text, b.Text...)
	added := make([]records.Span, len(s.values))
	for k, value := range s.values {
		added[k] = records.Span{Start: uint32(len(text)), End: uint32(len(text) + len(value))}
		text = append(text, value...)
	}
	for row, width := 0, len(b.Names); row < b.Len(); row++ {
		spans = append(append(spans, b.Spans[row*width:][:width]...), added...)
	}
	*wide = records.Batch{Layout: &s.layout, Text: text, Spans: spans, Lines: b.Lines, Empty: b.Empty, LeftOut: b.LeftOut}
	if b.Values != nil {
		wide.Values = slices.Concat(b.Values, make([][]records.Value, len(s.values)))
	}
	return wide
}

type widener struct {
	records.Worker
	source *widened
	batch  records.Batch
}

func (w *widener) Work(b *records.Batch) error { return w.Worker.Work(w.source.widen(&w.batch, b)) }
