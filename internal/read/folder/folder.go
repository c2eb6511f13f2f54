// Package folder lists the files of a table that is a folder, as Spark, Hive and pandas write one.
package folder

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/records"
)

// A File is one of a data set's.
type File struct {
	Path string
	// Folder is the one that was named, if the file was not.
	Folder string
	// Partition has the columns that the folders within the named one give it, and Above those of the folders
	// that hold what was named.
	Partition, Above []Column
}

// A Column is from a folder called key=value. All the rows below that have this value.
type Column struct{ Name, Value string }

// mostDepth stops a loop of links.
const mostDepth = 32

// List returns the files that some paths stand for, in order, and the hidden ones that are no known marker.
func List(paths []string) (files []File, passedOver []string, err error) {
	var l listing
	checked := map[string]bool{}
	for _, path := range paths {
		info, err := os.Stat(path) // opening it will report any error
		isFolder := path != "-" && err == nil && info.IsDir()
		if parent := filepath.Dir(path); isFolder || len(paths) > 1 && !checked[parent] {
			if checked[parent] = true; isFolder {
				parent = path
			}
			if err := refuseInsideVersioned(parent); err != nil {
				return nil, nil, err
			}
		}
		if !isFolder {
			l.files = append(l.files, File{Path: path, Above: ColumnsAbove(path)})
			continue
		}
		before := len(l.files)
		if err := l.walk(File{Path: path, Folder: path, Above: ColumnsAbove(filepath.Join(path, "file"))}, 0); err != nil {
			return nil, nil, err
		}
		if len(l.files) == before {
			return nil, nil, fmt.Errorf("the folder %s has no files of data", text.Plain(path))
		}
	}
	return l.files, l.passedOver, nil
}

type listing struct {
	files      []File
	passedOver []string
}

// walk adds the files in a folder. As Hadoop does, it passes over names that start with a dot or an underscore.
func (l *listing) walk(folder File, depth int) error {
	entries, err := os.ReadDir(folder.Path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		inside := folder
		inside.Path = filepath.Join(folder.Path, entry.Name())
		if err := RefuseVersioned(inside.Path); err != nil {
			return err
		}
		if IsHidden(entry.Name()) {
			if !IsMarker(entry.Name()) {
				l.passedOver = append(l.passedOver, inside.Path)
			}
			continue
		}
		switch info, err := os.Stat(inside.Path); {
		case err != nil:
			return err
		case info.IsDir() && depth == mostDepth:
			return fmt.Errorf("%s has folders more than %d deep", text.Plain(folder.Folder), mostDepth)
		case info.IsDir():
			if column, isColumn := columnOf(entry.Name()); isColumn {
				inside.Partition = append(slices.Clip(inside.Partition), column)
			}
			if err := l.walk(inside, depth+1); err != nil {
				return err
			}
		case info.Size() > 0:
			l.files = append(l.files, inside)
		}
	}
	return nil
}

// markers are what Spark, Hive, Databricks, Dask, editors and file managers leave beside the data.
var markers = regexp.MustCompile(`^(_SUCCESS|_(started|committed)_.*|_(common_|spark_)?metadata|\..*\.crc|` +
	`\.DS_Store|\._.*|~\$.*|\.~lock\..*|\.git.*|\.ipynb_checkpoints)$`)

// IsMarker reports whether a hidden name is known to hold no rows.
func IsMarker(name string) bool { return markers.MatchString(name) }

// IsHidden reports whether a name in a folder is not of its data.
func IsHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=") || strings.HasPrefix(name, "~$")
}

func columnOf(folder string) (_ Column, isColumn bool) {
	name, value, isColumn := strings.Cut(folder, "=")
	if value == "__HIVE_DEFAULT_PARTITION__" {
		value = ""
	}
	return Column{unescape(name), unescape(value)}, isColumn && name != ""
}

func unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return strings.ToValidUTF8(plain, "\uFFFD")
	}
	return s
}

// ColumnsAbove returns the columns of the unbroken run of key=value folders that a file is in, the outermost first.
func ColumnsAbove(path string) (columns []Column) {
	for path = filepath.Dir(path); path != filepath.Dir(path); path = filepath.Dir(path) {
		column, isColumn := columnOf(filepath.Base(path))
		if !isColumn {
			break
		}
		columns = slices.Insert(columns, 0, column)
	}
	return columns
}

// KeepVarying drops the columns above what was named that are the same for all the files. To training, those
// only say where the files are kept.
func KeepVarying(files []File) {
	isShared := map[Column]bool{}
	for _, c := range files[0].Above {
		isShared[c] = !slices.ContainsFunc(files, func(f File) bool { return !slices.Contains(f.Above, c) })
	}
	for k := range files {
		files[k].Above = slices.DeleteFunc(slices.Clone(files[k].Above), func(c Column) bool { return isShared[c] })
	}
}

// CheckAlike returns an error unless two files of one folder have the same columns, in any order.
func CheckAlike(a, b *records.Layout) error {
	for _, pair := range [][2]*records.Layout{{a, b}, {b, a}} {
		others := cell.NewMatcher(pair[1].Names)
		if at := slices.IndexFunc(pair[0].Names, func(name string) bool { return others.Match(name) == nil }); at >= 0 {
			return fmt.Errorf("the folder's files disagree on their columns: %s has %s, and %s does not", pair[0].File, text.Quote(pair[0].Names[at]), pair[1].File)
		}
	}
	return nil
}
