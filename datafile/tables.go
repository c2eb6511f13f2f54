package datafile

import (
	"context"
	"math"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/format/delimited"
	"github.com/descent/descent/internal/format/parquet"
	"github.com/descent/descent/internal/format/table"
	"github.com/descent/descent/internal/records"
	"github.com/descent/descent/internal/survey"
)

// openTable finds a file's columns. If it is to be like another table, that helps.
func (r *reading) openTable(ctx context.Context, s source, like *feature.Table, needs feature.Needs) (file table.File, err error) {
	if s.format == parquetFormat {
		s.Keep(r.store)
		bytes, size, err := s.Random(ctx)
		if err != nil {
			return file, err
		}
		if file.Source, err = parquet.Open(s.Name, bytes, size, r.settings.Threads); err != nil {
			return file, err
		}
	} else if file.Source, err = delimited.Open(ctx, s.File, r.hints(like, needs), r.settings.Threads); err != nil {
		return file, err
	}
	var previous records.Notation
	if like != nil && (like.Separator == file.Layout().Separator || len(file.Layout().Names) == 1) {
		previous = like.Notation
	}
	file.Store, file.Conventions = r.store, records.NewConventions(ctx, file.Source, r.notation(), previous)
	return file, nil
}

func (r *reading) hints(like *feature.Table, needs feature.Needs) delimited.Hints {
	h := delimited.Hints{Tabs: r.Format == "tsv", NoHeader: r.NoHeader, Targets: survey.DefaultTargets}
	switch {
	case like == nil && r.Target != "":
		if h.Targets = []string{r.Target}; isPosition(r.Target) {
			h.Targets = nil
		}
	case like == nil:
	case r.NoHeader || !like.HasHeader:
		if h.Separator, h.Widths = like.Separator, []int{len(like.Columns)}; !needs.Target {
			h.Widths = append(h.Widths, len(like.Columns)-1)
		}
	default:
		h.Columns, h.Targets = []string{}, nil
		for at, c := range like.Columns {
			if like.Needed(at, needs) {
				h.Columns = append(h.Columns, c.Name)
			}
		}
	}
	return h
}

// learnTable goes through the files to learn their columns, and again for their rows.
func (r *reading) learnTable(ctx context.Context, first source, others []string) error {
	defer first.Close()
	first.Keep(r.store)
	file, err := r.openTable(ctx, first, nil, feature.Needs{})
	if err != nil {
		return err
	}
	plan, _, err := table.Guess(file, r.choices(), math.MaxInt)
	if err != nil {
		return err
	}
	files := []table.File{file}
	for _, path := range others {
		s, err := r.open(ctx, path, &feature.Coding{Table: &plan.Table})
		if err != nil {
			return err
		}
		defer s.Close()
		s.Keep(r.store)
		if file, err = r.openTable(ctx, s, plan.Surveyed(), feature.Needs{Target: true, Weight: true}); err != nil {
			return err
		}
		s.Forget()
		files = append(files, file)
	}
	coding, err := table.Learn(ctx, plan, files)
	if err != nil {
		return err
	}
	r.adopt(&coding)
	for _, file := range files {
		if err := r.table.Read(ctx, file); err != nil {
			return err
		}
	}
	coding.Table.Notation = files[0].Conventions.Learned()
	return nil
}

// streamTable learns the columns from the first rows alone, and then reads them all.
func (r *reading) streamTable(ctx context.Context, s source) error {
	const mostTitles = 51
	if err := s.Fill(ctx, dataset.FirstRows+mostTitles); err != nil {
		return err
	}
	file, err := r.openTable(ctx, s, nil, feature.Needs{})
	if err != nil {
		return err
	}
	choices := r.choices()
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
