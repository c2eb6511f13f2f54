package ingest

import (
	"context"
	"errors"
	"io"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/feature/names"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/jsonl"
	"github.com/descent/descent/internal/read/libsvm"
	"github.com/descent/descent/internal/read/records"
	"github.com/descent/descent/internal/read/table"
	"github.com/descent/descent/internal/read/vw"
)

// A reading takes some files, as one data set, to a sink.
type reading struct {
	Options
	settings format.Settings
	store    *spill.Store
	live     bool
	// reader, if not nil, is read in place of the one path, which only names it.
	reader io.Reader
	// until is set for a stream, which it ends.
	until context.Context

	// The coding is the schema's, or else is learned from the files.
	coding   *feature.Coding
	training bool
	libsvm   *libsvm.Reader
	vw       *vw.Reader
	table    *table.Reader
	// passedOver are the hidden files of the folders, until the notes on some rows tell of them.
	passedOver []string
	// keys are those of the JSON Lines that are being trained on.
	keys *jsonl.Keys
	// firstInFolder has, for each folder that was named, the first of its tables.
	firstInFolder map[string]*records.Layout
}

func newReading(opts Options, sink format.Sink) *reading {
	r := &reading{
		Options: opts, store: spill.NewStore(opts.TempDir, opts.Memory), training: opts.Schema == nil,
		firstInFolder: map[string]*records.Layout{},
		settings:      format.Settings{Unlabelled: opts.Unlabelled, KeepsHashedNames: opts.KeepHashedNames, Sink: sink},
	}
	r.settings.Threads = r.store.Threads(parallel.Threads(opts.Threads), 0)
	if opts.Schema != nil {
		r.adopt(opts.schema().Coding())
	}
	return r
}

func (r *reading) adopt(c *feature.Coding) {
	r.coding = c
	r.settings.Labels = r.labelPolicy(c)
	r.libsvm = &libsvm.Reader{Settings: r.settings, HashBits: c.HashBits}
	r.vw = &vw.Reader{Settings: r.settings, Coding: c, Training: r.training, Distinct: r.until == nil, KeepTags: r.Keep != nil}
	r.table = &table.Reader{Settings: r.settings, Coding: c, Training: r.training, Keep: r.Keep, KeepsSpaces: r.KeepSpaces}
}

func (r *reading) run(ctx context.Context, in Input) error {
	if r.reader = in.reader; in.isReader && in.reader == nil {
		return errors.New("the reader is nil")
	}
	if err := r.Check(); err != nil {
		return err
	}
	if err := r.store.Afford("the program", spill.ParserBytes); err != nil {
		return err
	}
	defer r.store.EndReservations()
	if err := r.store.Reserve("the model", spill.Held(ctx)); err != nil {
		return err
	}
	files, err := r.list(in.Paths)
	if err != nil {
		return err
	}
	for k, file := range files {
		s, err := r.open(ctx, file, r.coding)
		if err != nil {
			return err
		}
		if r.coding == nil && r.until == nil && s.isTable() {
			return r.learnTable(ctx, s, files[k+1:])
		}
		if r.until == nil || s.Live() {
			err = r.read(ctx, s)
		} else if err = r.read(r.until, s); r.until.Err() != nil {
			err = input.ErrStopped
		}
		s.Close()
		if err != nil {
			return err
		}
	}
	if r.Schema == nil && r.coding != nil && r.coding.VW != nil {
		return r.vw.CheckNamespaces()
	}
	return nil
}

func (r *reading) read(ctx context.Context, s Source) error {
	if r.coding == nil && s.isTable() {
		return r.streamTable(ctx, s)
	} else if r.coding == nil {
		c := &feature.Coding{HashBits: r.HashBits}
		if s.Format == format.VW {
			c.VW = &feature.VW{Crosses: r.Cross, Ignored: splitLists(r.Ignore)}
			if r.HashBits == 0 {
				c.Names = &names.Table{}
			}
		}
		r.adopt(c)
	}
	switch s.Format {
	case format.LIBSVM:
		return r.libsvm.Read(ctx, s.File)
	case format.VW:
		return r.vw.Read(ctx, s.File)
	}
	file, err := r.openTable(ctx, s, r.coding.Table, r.table.Needs())
	if err != nil {
		return err
	}
	return r.table.Read(ctx, file)
}
