package serve

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/export"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/jsonl"
	"github.com/descent/descent/internal/read/records"
)

// mostNumbers bounds a reply, at about 100 MB.
const mostNumbers = 4_000_000

// A scorer answers one request at a time, and keeps its memory for the next. One that has failed is not used again.
type scorer struct {
	model       *model.Model
	in, out     bytes.Buffer
	request     request
	predictions *export.Predictions

	// Objects of cells are gathered as rows, and other instances as the lines of a file.
	record *feature.Record
	object jsonl.Object
	rows   block.Builder
	lines  bytes.Buffer
	// firstLine is the instance that the lines start with.
	firstLine int
}

func newScorer(m *model.Model) *scorer {
	s := &scorer{model: m}
	s.predictions = export.NewPredictions(&s.out, m, true)
	if m.Schema.Coding().IsNamed() {
		s.record = m.Schema.NewRecord()
	}
	return s
}

// answer turns the body in hand into a reply.
func (s *scorer) answer(ctx context.Context) error {
	instances, err := s.request.parse(s.in.Bytes())
	if err != nil {
		return err
	}
	if most := mostNumbers / s.predictions.Width(); len(instances) > most {
		return fmt.Errorf("there are %s, but this model takes at most %s at once", text.Plural(len(instances), "instance"), text.Count(most))
	}
	s.out.Reset()
	s.out.WriteString(`{"predictions":[`)
	for k, instance := range instances {
		if err := s.add(ctx, k, instance); err != nil {
			return err
		}
	}
	if err := cmp.Or(s.scoreRows(), s.scoreLines(ctx)); err != nil {
		return err
	}
	for at, c := range s.out.Bytes() {
		if c == '\n' { // which JSON has only between the predictions
			s.out.Bytes()[at] = ','
		}
	}
	s.out.Truncate(s.out.Len() - min(1, len(instances)))
	s.out.WriteString("]}\n")
	return nil
}

// add gathers an instance, after scoring any of the other kind that came before it.
func (s *scorer) add(ctx context.Context, k int, instance []byte) (err error) {
	coding := s.model.Schema.Coding()
	if instance[0] == '[' && coding.Table != nil {
		instance, err = objectOf(inputsOf(coding.Table), instance)
	} else if instance[0] == '"' && coding.Table != nil && len(inputsOf(coding.Table)) == 1 { // as a text is
		instance, err = objectOf(inputsOf(coding.Table), slices.Concat([]byte("["), instance, []byte("]")))
	}
	switch {
	case err != nil:
	case instance[0] == '{' && s.record != nil:
		if err := s.scoreLines(ctx); err != nil {
			return err
		}
		err = s.addObject(instance)
	default:
		if s.lines.Len() == 0 {
			s.firstLine = k
		}
		err = cmp.Or(s.scoreRows(), writeLine(&s.lines, s.model, instance))
	}
	if err != nil {
		return fmt.Errorf("instance %d: %w", k, err)
	}
	return nil
}

func (s *scorer) addObject(object []byte) error {
	for at, c := range object {
		if c == '\n' || c == '\r' {
			object[at] = ' '
		}
	}
	r := s.record
	r.Cells.Reset()
	if err := s.object.Read(append(object, '\n'), r.Cells); err != nil {
		return err
	}
	err := r.Encode()
	if err != nil && s.addAbsentCells() {
		err = r.Encode()
	}
	if err != nil {
		return err
	}
	s.rows.Index, s.rows.Value = append(s.rows.Index, r.Index...), append(s.rows.Value, r.Value...)
	if s.model.Fit.HasOffset {
		s.rows.SetOffset(r.Offset)
	}
	s.rows.EndRow(0, 1, s.rows.Rows())
	const mostEntries = 1 << 16 // which keep a long request in the cache
	if len(s.rows.Index) > mostEntries {
		return s.scoreRows()
	}
	return nil
}

// addAbsentCells reads an absent key as JSON Lines do: it is a missing cell if training had any there.
func (s *scorer) addAbsentCells() (added bool) {
	present := cell.NewMatcher(s.record.Cells.Layout().Names)
	for t, at := s.model.Schema.Coding().Table, 0; t != nil && at < len(t.Columns); at++ {
		if c := &t.Columns[at]; t.IsFeature(at) && c.Missing > 0 && present.Match(c.Name) == nil {
			records.Add(s.record.Cells, c.Name, "", records.Value{})
			added = true
		}
	}
	return added
}

func (s *scorer) scoreRows() error {
	if s.rows.Rows() == 0 {
		return nil
	}
	s.rows.Translate(s.model.Schema)
	return s.predictions.Write(block.NewSet([]*block.Block{s.rows.Block(block.Allocator{})}, s.model.Schema, nil))
}

func (s *scorer) scoreLines(ctx context.Context) error {
	if s.lines.Len() == 0 {
		return nil
	}
	opts := datafile.Options{Schema: s.model.Schema, Unlabelled: true, Threads: 1, Format: formatOf(s.model)}
	err := datafile.ScanFrom(ctx, &s.lines, opts, func(rows *dataset.Dataset) error { return s.predictions.Write(block.Of(rows)) })
	if placed, is := errors.AsType[*fault.Error](err); is {
		return fmt.Errorf("instance %d: %w", s.firstLine+placed.Line-1, placed.Err)
	}
	return err
}
