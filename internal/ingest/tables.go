package ingest

import (
	"context"
	"fmt"
	"math"
	"os"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/folder"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/jsonl"
	"github.com/descent/descent/internal/read/survey"
	"github.com/descent/descent/internal/read/table"
)

// openTable finds a file's columns. If it is to be like another table, that helps.
func (r *reading) openTable(ctx context.Context, s Source, like *feature.Table, needs feature.Needs) (table.File, error) {
	opening := r.Opening(s.Format)
	opening.Like, opening.Needs, opening.Place, opening.Keys = like, needs, s.place, r.keys
	opening.Threads, opening.Store = r.settings.Threads, r.store
	file, err := opening.Open(ctx, s.File)
	if err != nil {
		return file, err
	}

	return file, r.checkAlike(s, file.Layout())
}

// mostKept is the number of files beyond which decompressing each again costs less than holding all open.
const mostKept = 32

// learnTable goes through the files to learn their columns, and again for their rows.
func (r *reading) learnTable(ctx context.Context, first Source, others []folder.File) error {
	defer first.Close()
	first.Keep(r.store)
	if err := r.findKeys(ctx, first, others); err != nil {
		return err
	}
	file, err := r.openTable(ctx, first, nil, feature.Needs{})
	if err != nil {
		return err
	}
	plan, _, err := table.Guess(file, r.Choices(), math.MaxInt)
	if err != nil {
		return err
	}
	files, sources := []table.File{file}, []Source{first}
	if len(others) > 0 {
		first.Forget()
	}
	for _, place := range others {
		s, err := r.open(ctx, place, &feature.Coding{Table: &plan.Table})
		if err != nil {
			return err
		}
		defer s.Close()
		if len(others) < mostKept || !s.IsRegular() {
			s.Keep(r.store)
		}
		if file, err = r.openTable(ctx, s, plan.Surveyed(), feature.Needs{Target: true, Weight: true}); err != nil {
			return err
		}
		s.Forget()
		files, sources = append(files, file), append(sources, s)
	}
	err = r.readTwice(ctx, plan, files)
	for _, s := range sources {
		// A change also explains whatever else went wrong.
		if changed := s.Verify(); changed != nil && ctx.Err() == nil {
			return fmt.Errorf("%s: %w", s.Name, changed)
		}
	}
	return err
}

// findKeys goes through any JSON Lines for their columns, since a key may first appear on any line.
func (r *reading) findKeys(ctx context.Context, first Source, others []folder.File) error {
	if first.Format != format.JSONL {
		return nil
	}
	r.keys = &jsonl.Keys{}
	err := r.keys.AddAll(ctx, first.File, r.settings.Threads)
	for _, place := range others {
		if info, statErr := os.Stat(place.Path); err != nil || statErr != nil || !info.Mode().IsRegular() {
			continue // a pipe cannot be opened twice
		}
		var s Source
		if s, err = r.open(ctx, place, &feature.Coding{Table: &feature.Table{}}); err != nil {
			return err
		}
		if s.Format == format.JSONL {
			err = r.keys.AddAll(ctx, s.File, r.settings.Threads)
		}
		s.Close()
	}
	return err
}

func (r *reading) readTwice(ctx context.Context, plan *survey.Plan, files []table.File) error {
	coding, err := table.Learn(ctx, plan, files)
	if err != nil {
		return err
	}
	r.adopt(&coding)
	coding.Table.Constants = r.findConstants(coding.Table, files[0])
	for _, file := range files {
		if err := r.table.Read(ctx, file); err != nil {
			return err
		}
	}
	coding.Table.Notation = files[0].Conventions.Learned()
	return nil
}

// findConstants returns the constant numbers that a table leaves out, as the columns that
// they would be in a model with no intercept.
func (r *reading) findConstants(t *feature.Table, file table.File) map[int]feature.Column {
	constants := map[int]feature.Column{}
	for at, c := range t.Columns {
		if c.Kind != feature.Omitted || c.Why != "constant" || file.Sample().Len() == 0 {
			continue
		}
		sample := *file.Sample()
		sample.Conventions = file.Conventions
		readings := sample.Number(0, at)
		if !readings.Valid() {
			continue
		}
		value, err := sample.Choose(readings, 0, at, &cell.Style{})
		if err != nil || value == 0 {
			continue
		}
		column := feature.Column{Name: c.Name, Kind: feature.Number, Present: t.Columns[t.Target].Present, Mean: value, Scale: math.Abs(value)}
		if r.NoScale {
			column.Scale = 1
		}
		constants[at] = column
	}
	return constants
}

// streamTable learns the columns from the first rows alone, and then reads them all.
func (r *reading) streamTable(ctx context.Context, s Source) error {
	const mostTitles = 51
	if err := s.Fill(ctx, dataset.FirstRows+mostTitles); err != nil {
		return err
	}
	file, err := r.openTable(ctx, s, nil, feature.Needs{})
	if err != nil {
		return err
	}
	choices := r.Choices()
	choices.Unending = true
	plan, first, err := table.Guess(file, choices, dataset.FirstRows)
	if err != nil {
		return err
	}
	coding, err := table.Finish(plan, first, s.Name)
	if err != nil {
		return err
	}
	coding.Table.Notation = file.Conventions.Learned()
	r.adopt(&coding)
	return r.table.Read(ctx, file)
}
