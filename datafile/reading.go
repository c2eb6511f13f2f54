package datafile

import (
	"context"
	"errors"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/format"
	"github.com/descent/descent/internal/format/delimited"
	"github.com/descent/descent/internal/format/libsvm"
	"github.com/descent/descent/internal/format/parquet"
	"github.com/descent/descent/internal/format/table"
	"github.com/descent/descent/internal/format/vw"
	"github.com/descent/descent/internal/input"
	"github.com/descent/descent/internal/names"
	"github.com/descent/descent/internal/parallel"
	"github.com/descent/descent/internal/records"
	"github.com/descent/descent/internal/spill"
	"github.com/descent/descent/internal/survey"
)

// A reading takes some files, as one data set, to a sink.
type reading struct {
	Options
	settings format.Settings
	store    *spill.Store
	live     bool

	// The coding is the schema's, or else is learned from the files.
	coding   *feature.Coding
	training bool
	libsvm   *libsvm.Reader
	vw       *vw.Reader
	table    *table.Reader
}

func newReading(opts Options, sink format.Sink) *reading {
	r := &reading{
		Options: opts, store: &spill.Store{Folder: opts.TempDir}, training: opts.Schema == nil,
		settings: format.Settings{Threads: parallel.Threads(opts.Threads), Unlabelled: opts.Unlabelled, Sink: sink},
	}
	if opts.Schema != nil {
		r.adopt(opts.Schema.Coding())
	}
	return r
}

func (r *reading) adopt(c *feature.Coding) {
	r.coding = c
	r.libsvm = &libsvm.Reader{Settings: r.settings, HashBits: c.HashBits}
	r.vw = &vw.Reader{Settings: r.settings, Coding: c, Training: r.training, KeepTags: r.Keep != nil}
	r.table = &table.Reader{Settings: r.settings, Coding: c, Training: r.training, Keep: r.Keep}
}

// A source is an open file whose format is known.
type source struct {
	*input.File
	format string
}

func (r *reading) open(ctx context.Context, path string, expected *feature.Coding) (source, error) {
	encoding, err := r.encoding()
	if err != nil {
		return source{}, err
	}
	file, err := input.Open(ctx, path, input.Options{Encoding: encoding, Live: r.live})
	if err != nil {
		return source{}, err
	}
	s := source{File: file}
	if s.format, err = r.formatOf(file, expected); err == nil {
		err = r.checkFor(s.format, file.Name)
	}
	if err != nil {
		file.Close()
	}
	return s, err
}

func (r *reading) run(ctx context.Context, paths []string) error {
	if err := r.check(); err != nil {
		return err
	}
	for k, path := range paths {
		s, err := r.open(ctx, path, r.coding)
		if err != nil {
			return err
		}
		if r.coding == nil && (s.format == delimitedFormat || s.format == parquetFormat) {
			return r.learnTable(ctx, s, paths[k+1:])
		}
		err = r.read(ctx, s)
		if s.Close(); err != nil {
			return err
		}
	}
	if r.training && r.coding != nil && r.coding.VW != nil {
		return r.vw.CheckNamespaces()
	}
	return nil
}

func (r *reading) read(ctx context.Context, s source) error {
	if r.coding == nil {
		c := &feature.Coding{HashBits: r.HashBits}
		if s.format == vwFormat {
			if c.VW = (&feature.VW{Crosses: r.Cross, Ignored: splitLists(r.Ignore)}); r.HashBits == 0 {
				c.Names = &names.Table{}
			}
		}
		r.adopt(c)
	}
	switch s.format {
	case libsvmFormat:
		return r.libsvm.Read(ctx, s.File)
	case vwFormat:
		return r.vw.Read(ctx, s.File)
	}
	file, err := r.openTable(ctx, s, r.coding.Table, r.table.Needs())
	if err != nil {
		return err
	}
	return r.table.Read(ctx, file)
}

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
	file.Conventions = records.NewConventions(ctx, file.Source, r.notation(), previous)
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
	plan, _, err := table.Guess(file, r.choices())
	if choice, wrong := errors.AsType[survey.ChoiceError](err); wrong {
		return optionsError{choice}
	} else if err != nil {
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
