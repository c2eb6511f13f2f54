package ingest

import (
	"context"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/folder"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/records"
)

// A Source is an open file whose format is known.
type Source struct {
	*input.File
	Format string
	place  folder.File
}

func (s Source) isTable() bool { return format.IsTable(s.Format) }

// list returns the files that some paths stand for.
func (r *reading) list(paths []string) ([]folder.File, error) {
	if r.reader != nil {
		return []folder.File{{Path: paths[0]}}, nil
	}
	files, passedOver, err := folder.List(paths)
	r.passedOver = passedOver
	if err == nil && r.Schema == nil && len(files) > 0 {
		folder.KeepVarying(files)
	}
	return files, err
}

func (r *reading) open(ctx context.Context, place folder.File, expected *feature.Coding) (Source, error) {
	encoding, err := r.encoding()
	if err != nil {
		return Source{}, err
	}
	opts := input.Options{Encoding: encoding, Live: r.live, Until: r.until, Store: r.store, AfterRows: r.coding != nil && r.Schema == nil}
	s := Source{place: place}
	if r.reader != nil {
		s.File, err = input.OpenReader(ctx, place.Path, r.reader, opts)
	} else {
		s.File, err = input.Open(ctx, place.Path, opts)
	}
	if err != nil {
		return Source{}, err
	}
	if s.Format, err = r.formatOf(s.File, expected); err == nil {
		err = r.checkFor(s.Format, s.Name)
	}
	if err != nil {
		s.Close()
		return Source{}, err
	}

	return s, nil
}

// checkAlike refuses a folder's table whose columns are not those of its first. JSON Lines may leave out any key.
func (r *reading) checkAlike(s Source, layout *records.Layout) error {
	first, known := r.firstInFolder[s.place.Folder]
	if !known {
		r.firstInFolder[s.place.Folder] = layout
	}
	if !known || s.place.Folder == "" || s.Format == format.JSONL {
		return nil
	}
	return folder.CheckAlike(first, layout)
}
