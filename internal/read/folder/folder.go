// Package folder lists the files of a table that is a folder, as Spark, Hive and pandas write one.
package folder

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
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

// List returns the files that some paths stand for, in order.
func List(paths []string) (files []File, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() { // opening it will report any error
			files = append(files, File{Path: path, Above: ColumnsAbove(path)})
			continue
		}
		before := len(files)
		if files, err = walk(files, File{Path: path, Folder: path, Above: ColumnsAbove(filepath.Join(path, "file"))}, 0); err != nil {
			return nil, err
		}
		if len(files) == before {
			return nil, fmt.Errorf("the folder %s has no files of data", text.Plain(path))
		}
	}
	return files, nil
}

// walk appends the files in a folder. As Hadoop does, it passes over names that start with a dot or an underscore.
func walk(files []File, folder File, depth int) ([]File, error) {
	entries, err := os.ReadDir(folder.Path)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		inside := folder
		inside.Path = filepath.Join(folder.Path, entry.Name())
		column, isColumn := columnOf(entry.Name())
		if err := RefuseVersioned(entry.Name(), text.Plain(folder.Path)); err != nil {
			return nil, err
		}
		if IsHidden(entry.Name()) {
			continue
		}
		switch info, err := os.Stat(inside.Path); {
		case err != nil:
			return nil, err
		case info.IsDir() && depth == mostDepth:
			return nil, fmt.Errorf("%s has folders more than %d deep", text.Plain(folder.Folder), mostDepth)
		case info.IsDir():
			if isColumn {
				inside.Partition = append(slices.Clip(inside.Partition), column)
			}
			if files, err = walk(files, inside, depth+1); err != nil {
				return nil, err
			}
		case info.Size() > 0:
			files = append(files, inside)
		}
	}
	return files, nil
}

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

// RefuseVersioned returns an error if a name in a table's folder is that of a log of versions.
func RefuseVersioned(name, table string) error {
	if name != "_delta_log" && name != ".hoodie" {
		return nil
	}
	return fmt.Errorf("%s is a Delta Lake or Hudi table, which is not supported, since its files may hold rows that were deleted; write it out as Parquet", table)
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
