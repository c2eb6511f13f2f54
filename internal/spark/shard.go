package spark

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/ingest"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/delimited"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/jsonl"
	"github.com/descent/descent/internal/read/records"
	"github.com/descent/descent/internal/read/survey"
	"github.com/descent/descent/internal/read/table"
)

// A shard is one file's part of a partition, staged on this machine.
type shard struct{ Name, Path string }

// link gives the shard a path of its own, which ends as its name does. Staged copies are named by their
// content, but equal files in two folders have different rows, and some formats are known by their extension.
func (s *shard) link() error {
	const longestEnding = 24
	name := path.Base(s.Name)
	own := fmt.Sprintf("%s-%x-%s", s.Path, xxh3.HashString(s.Name), bytes.ToValidUTF8([]byte(name[max(0, len(name)-longestEnding):]), nil))
	if err := os.Link(s.Path, own); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	s.Path = own
	return nil
}

// A reader reads one shard as a local run reads that stretch of the file.
type reader struct {
	*worker
	shard
	file file
	// number is the file's place in the input, and startsFile says that the shard is its first part or all of it.
	number     int
	startsFile bool
}

func (w *worker) newReader(s shard) (*reader, error) {
	if err := w.loadRest(); err != nil {
		return nil, err
	}
	number := slices.IndexFunc(w.Files, func(f file) bool { return f.Path == s.Name })
	if number < 0 {
		return nil, fmt.Errorf("%s is not among the files that were listed, but Spark has read it; rename any that have { or } in their paths", displayName(s.Name))
	}
	return &reader{worker: w, shard: s, file: w.Files[number], number: number, startsFile: !slices.Contains(w.LaterParts, w.partition)}, nil
}

// options are all of the user's, so that none can be forgotten.
func (r *reader) options(schema *feature.Schema) ingest.Options {
	o := r.Read
	o.Format, o.Threads = cmp.Or(r.file.Format, o.Format), 1
	if schema != nil {
		o.Schema = schema
	}
	return o
}

// open expects a later file to have the first one's kind of format.
func (r *reader) open(ctx context.Context) (ingest.Source, error) {
	var expected *feature.Coding
	if r.number > 0 {
		expected = &feature.Coding{}
		if r.IsTable {
			expected.Table = &feature.Table{}
		}
	}
	in, err := r.options(nil).Open(ctx, r.Path, expected)
	if err == nil && r.file.Streamed {
		in.Transcoded = true // Hadoop has put U+FFFD for what was not UTF-8
	}
	return in, err
}

func (r *reader) opening(in ingest.Source) (table.Opening, error) {
	o := r.options(nil).Opening(in.Format)
	o.Place, o.Threads, o.Store = r.file.File, 1, in.Store()
	if r.number > 0 {
		o.Like, o.Needs = r.Like, feature.Needs{Target: true, Weight: true}
	}
	if r.Keys != nil {
		o.Keys = &jsonl.Keys{}
		o.Keys.Add(r.Keys...)
	}
	if r.file.HeadSize == 0 {
		return o, nil
	}
	staged, err := os.Open(r.Path)
	if err != nil {
		return o, err
	}
	defer staged.Close()
	o.Part = &delimited.Part{Head: make([]byte, r.file.HeadSize), IsFirst: r.startsFile}
	_, err = io.ReadFull(staged, o.Part.Head)
	return o, err
}

func (r *reader) withTable(ctx context.Context, use func(file table.File, format string) error) error {
	in, err := r.open(ctx)
	if err != nil {
		return err
	}
	defer in.Close()
	opening, err := r.opening(in)
	if err != nil {
		return err
	}
	file, err := opening.Open(ctx, in.File)
	if err != nil {
		return err
	}

	return use(file, in.Format)
}

// scan passes the shard's rows to visit.
func (r *reader) scan(ctx context.Context, schema *feature.Schema, visit func(*block.Set) error) (err error) {
	each := func(rows *dataset.Dataset) error { return visit(block.Of(rows)) }
	if !r.IsTable {
		err = r.options(schema).Scan(ctx, ingest.Input{Paths: []string{r.Path}}, each)
	} else {
		err = r.withTable(ctx, func(file table.File, _ string) error { return r.options(schema).ScanTable(ctx, file, each) })
	}
	if errors.Is(err, input.ErrEmpty) {
		return nil
	}
	return err
}

// findFormat notes the format, and the labels that the first lines would have as LIBSVM.
func (r *reader) findFormat(ctx context.Context, n *note) error {
	in, err := r.options(nil).Open(ctx, r.Path, nil)
	if err != nil && r.number > 0 {
		return nil // it may only need the first file's format, and any other fault will recur
	} else if err != nil {
		return err
	}
	defer in.Close()
	if n.Format = in.Format; in.Format != format.LIBSVM {
		return nil
	}
	target := r.Read.Choices().Labels
	for line := range bytes.Lines(in.Head()) {
		if end := bytes.IndexAny(line, " \t\r\n"); end > 0 {
			if value, err := strconv.ParseFloat(string(line[:end]), 64); err == nil {
				n.Labels.Add(line[:end], value, target)
			}
		}
	}
	return nil
}

func (r *reader) findKeys(ctx context.Context, n *note) error {
	in, err := r.open(ctx)
	if err != nil {
		return err
	}
	defer in.Close()
	var keys jsonl.Keys
	if in.Format == format.JSONL {
		err = keys.AddAll(ctx, in.File, 1)
	}
	n.Keys = keys.List()
	return err
}

// guessColumns returns a plan, in JSON, if the shard is of the first file.
func (r *reader) guessColumns(ctx context.Context) (encoded []byte, err error) {
	if r.number > 0 {
		return nil, nil
	}
	err = r.withTable(ctx, func(file table.File, _ string) error {
		plan, _, err := table.Guess(file, r.Read.Choices(), math.MaxInt)
		if err == nil {
			encoded, err = json.Marshal(plan)
		}
		return err
	})
	return encoded, err
}

func (r *reader) tally(ctx context.Context, n *note) error {
	if r.file.HeadSize == 0 {
		return nil
	}
	in, err := r.open(ctx)
	if err != nil {
		return err
	}
	defer in.Close()
	opening, err := r.opening(in)
	if err == nil {
		n.Tally, err = opening.Tally(ctx, in.File)
	}
	if n.Tally != nil {
		return nil // a fault in the rows may come of a bad cut, and otherwise the survey will meet it
	}
	return err
}

func (r *reader) survey(ctx context.Context, n *note) (*survey.Survey, error) {
	s := &survey.Survey{}
	return s, r.withTable(ctx, func(file table.File, format string) error {
		err := table.Survey(ctx, r.Plan, file, s)
		n.Format, n.Names, n.Notation = format, file.Layout().Names, file.Conventions.Learned()
		return err
	})
}

// A note is what a round has found of one shard. Only its step's fields are set.
type note struct {
	// File is a place in the setup's Files.
	File     int
	Format   string
	Labels   cell.NumericLabels
	Keys     [][]byte
	Tally    *delimited.Tally
	Names    []string
	Notation records.Notation
}
