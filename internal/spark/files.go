package spark

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/folder"
)

// This file lists the input by the rules of folder.List.

// A file is one of the input's. Its Path is a URI.
type file struct {
	folder.File
	Size int64
	// Streamed says that Hadoop reads it by lines. Otherwise it is shipped whole, as bytes.
	Streamed bool
	// Format is set if the file is cut into parts, which could not each tell it. Each part of
	// delimited text is staged after HeadSize bytes of the file's head.
	Format   string
	HeadSize int
}

// A match is a file or folder that a path stands for, with all the files at or below it.
type match struct {
	Path string
	// IsNamed is false if a pattern found it.
	IsNamed bool
	Files   []entry
	// Around are the paths beside it, and beside the partitions' folders above it, among which may be a table's log of versions.
	Around []string
}

type entry struct {
	Path string
	Size int64
}

// list returns the files that have data, in the order of a local run.
func (d *driver) list(ctx context.Context) (files []file, err error) {
	var matches []match
	if _, err := d.call(ctx, command{"do": "find", "paths": d.Paths}, nil, &matches); err != nil {
		return nil, err
	}
	for _, m := range matches {
		for _, other := range m.Around {
			if err := folder.RefuseVersioned(displayName(other)); err != nil && (len(matches) > 1 || len(m.Files) != 1 || m.Files[0].Path != m.Path) {
				return nil, err
			}
		}
		if !m.IsNamed && folder.IsHidden(path.Base(m.Path)) {
			d.passOver(m.Path)
			continue
		}
		found, err := m.dataFiles(d.passOver)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	if files == nil {
		return nil, errNoRows
	}
	places := make([]folder.File, len(files))
	for k, f := range files {
		places[k] = f.File
	}
	folder.KeepVarying(places)
	for k := range files {
		files[k].File = places[k]
	}
	return files, checkNames(files)
}

func (d *driver) passOver(uri string) {
	if name := displayName(uri); !folder.IsMarker(path.Base(uri)) && !slices.Contains(d.passedOver, name) {
		d.passedOver = append(d.passedOver, name)
	}
}

func (m match) dataFiles(passOver func(uri string)) (files []file, err error) {
	steps := func(e entry) []string { return strings.Split(strings.TrimPrefix(e.Path, m.Path), "/") }
	slices.SortFunc(m.Files, func(a, b entry) int { return slices.Compare(steps(a), steps(b)) })
	for _, e := range m.Files {
		f := file{File: folder.File{Path: e.Path, Above: folder.ColumnsAbove(e.Path)}, Size: e.Size}
		names := steps(e)
		if e.Path != m.Path {
			f.Folder, f.Above = m.Path, folder.ColumnsAbove(m.Path+"/file")
		}
		for _, name := range names[:len(names)-1] {
			f.Partition = append(f.Partition, folder.ColumnsAbove("/"+name+"/file")...)
		}
		upTo := func(step int) string { return m.Path + strings.Join(names[:step+1], "/") }
		for step := 1; step < len(names); step++ {
			if err := folder.RefuseVersioned(displayName(upTo(step))); err != nil {
				return nil, err
			}
		}
		if hidden := slices.IndexFunc(names, folder.IsHidden); hidden >= 0 {
			passOver(upTo(hidden))
		} else if e.Size > 0 {
			files = append(files, f)
		}
	}
	return files, nil
}

// checkNames refuses the files that Hadoop would pass over.
func checkNames(files []file) error {
	seen := map[string]bool{}
	for _, f := range files {
		switch name := path.Base(f.Path); {
		case seen[f.Path]:
			return fmt.Errorf("%s is named twice, which Spark does not support", displayName(f.Path))
		case strings.HasPrefix(name, "_") || strings.HasPrefix(name, "."):
			return fmt.Errorf("%s has a name that starts with %q, which hides it from Spark; rename it", displayName(f.Path), name[:1])
		}
		seen[f.Path] = true
	}
	return nil
}

func displayName(uri string) string { return text.Plain(strings.TrimPrefix(uri, "file:")) }
