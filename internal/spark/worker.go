package spark

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"github.com/edsrzf/mmap-go"

	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/build"
	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/outfile"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/internal/read/delimited"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/survey"
	"github.com/descent/descent/internal/read/table"
)

// A shard is one file's part of a partition, staged on this machine.
type shard struct{ Name, Path string }

type worker struct {
	setup
	setupPath string
	rest      io.Reader // the setup's second frame
}

// Work is one task. Its arguments are the setup's file and a partition's number, and
// it reads a request and that partition's shards. With no number it merges answers.
// It keeps nothing but the parsed rows, and uses one thread, so the answer is the same anywhere.
func Work(ctx context.Context, arguments []string, in io.Reader, out io.Writer) error {
	var frames [][]byte
	for frame, err := readFrame(in); !errors.Is(err, io.EOF); frame, err = readFrame(in) {
		if err != nil {
			return err
		}
		frames = append(frames, frame)
	}
	file, err := os.Open(arguments[0])
	if err != nil {
		return err
	}
	defer file.Close()
	w := &worker{setupPath: arguments[0], rest: file}
	var a *answer
	switch err = readJSON(file, &w.setup); {
	case err != nil:
	case w.Build != build.Version():
		err = fmt.Errorf("the workers' binary is version %s, not %s", build.Version(), w.Build)
	case len(arguments) == 1:
		a, err = mergeAll(&w.setup, frames)
	default:
		partition, _ := strconv.Atoi(arguments[1])
		a, err = w.answerAll(ctx, partition, frames)
	}
	if err != nil {
		return err
	}
	frame, err := encode(a)
	if err == nil {
		_, err = out.Write(frame)
	}
	return err
}

func readJSON(r io.Reader, value any) error {
	frame, err := readFrame(r)
	if err != nil {
		return err
	}
	return json.Unmarshal(frame, value)
}

// loadCoding reads the large part of the setup, if it has not yet.
func (w *worker) loadCoding() error {
	if w.rest == nil {
		return nil
	}
	var heavy setup
	err := readJSON(w.rest, &heavy)
	w.Coding, w.Indices = heavy.Coding, heavy.Indices
	w.rest = nil
	return errors.Join(err, w.Coding.Restore())
}

func (w *worker) answerAll(ctx context.Context, partition int, frames [][]byte) (*answer, error) {
	var r request
	var shards []shard
	if len(frames) != 2 || decode(frames[0], &r) != nil || json.Unmarshal(frames[1], &shards) != nil {
		return nil, errors.New("the request is not one that this build understands")
	}
	whole := &answer{}
	for _, s := range shards {
		a, err := w.answer(ctx, r, s)
		switch {
		case errors.Is(err, input.ErrEmpty):
			continue
		case err != nil && r.Step == evaluate: // the census has read these rows, so the machine is to blame
			return nil, err
		case err == nil:
			err = whole.merge(&w.setup, a)
		}
		if err != nil {
			return &answer{Fault: s.describe(partition, err)}, nil
		}
	}
	return whole, nil
}

func (w *worker) answer(ctx context.Context, r request, s shard) (a *answer, err error) {
	a = &answer{}
	switch r.Step {
	case guessColumns, surveyColumns:
		err = w.lookAtColumns(ctx, s, a)
	case takeCensus:
		a.Census, err = w.count(ctx, s)
	default:
		err = w.withRows(ctx, s, r.Ask.Features, func(rows *block.Set) (err error) {
			if rows.Rows() > 0 {
				a.Sums, err = sumOver(ctx, rows, r.Ask)
			}
			return err
		})
	}
	return a, err
}

// lookAtColumns guesses a plan or, if there is one, surveys by it.
func (w *worker) lookAtColumns(ctx context.Context, s shard, a *answer) error {
	file, err := input.Open(ctx, s.Path, input.Options{})
	if err != nil {
		return err
	}
	defer file.Close()
	// Spark has decoded the text, and has put U+FFFD for what was not UTF-8.
	file.Transcoded = true
	opening := opening(w.Read)
	if w.Plan != nil {
		opening.Like, opening.Needs = w.Plan.Surveyed(), feature.Needs{Target: true, Weight: true}
	}
	source, err := opening.Open(ctx, file)
	if err != nil {
		return err
	}
	if w.Plan != nil {
		a.Survey = &survey.Survey{}
		return table.Survey(ctx, w.Plan, source, a.Survey)
	}
	plan, _, err := table.Guess(source, choices(w.Read), math.MaxInt)
	if err == nil {
		plan.Table.Notation = source.Conventions.Learned()
		a.Plan, err = json.Marshal(plan)
	}
	return err
}

func (w *worker) options(schema *feature.Schema) datafile.Options {
	r := w.Read
	return datafile.Options{Schema: schema, Format: r.Format, Header: r.Header, NoHeader: r.NoHeader, Decimal: r.Decimal, DateOrder: r.DateOrder, Threads: 1}
}

func (w *worker) count(ctx context.Context, s shard) (*census, error) {
	if err := w.loadCoding(); err != nil {
		return nil, err
	}
	opts, err := w.Labels.restore()
	if err != nil {
		return nil, err
	}
	c := &census{}
	uses := &counter{large: map[uint32]int{}}
	err = datafile.Scan(ctx, s.Path, w.options(feature.OpenSchema(w.Coding)), func(rows *dataset.Dataset) error {
		c.add(rows, uses, opts)
		return nil
	})
	c.Uses = uses.uses()
	if misfit := c.Labels.Misfit; misfit != nil {
		misfit.Where = displayName(s.Name) // a line of the staged copy would mislead
	}
	if c.Skipped > 0 && errors.Is(err, input.ErrEmpty) {
		err = nil
	}
	return c, err
}

// withRows maps the shard's parsed rows, which it first makes if this machine lacks them.
func (w *worker) withRows(ctx context.Context, s shard, features int, use func(*block.Set) error) error {
	parsed := s.Path + "." + filepath.Base(w.setupPath)
	if _, err := os.Stat(parsed); err != nil {
		if err := outfile.WriteScratch(ctx, parsed, func(out io.Writer) error { return w.parse(ctx, s, out) }); err != nil {
			return err
		}
	}
	file, err := os.Open(parsed)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.Size() == 0 {
		return err
	}
	content, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return err
	}
	defer content.Unmap() //nolint:errcheck // it was only read
	return use(block.NewSet(block.Decode(content), feature.NewSchema(make([]uint32, features), feature.Coding{}), nil))
}

// parse writes the rows that count, with their labels as the solver takes them.
func (w *worker) parse(ctx context.Context, s shard, out io.Writer) error {
	if err := w.loadCoding(); err != nil {
		return err
	}
	err := datafile.Scan(ctx, s.Path, w.options(feature.NewSchema(w.Indices, w.Coding)), func(data *dataset.Dataset) error {
		rows := block.Of(data).Filter(func(b *block.Block, i, _ int) bool { return b.WeightOf(i) > 0 })
		if w.Classes != nil {
			rows = problem.WeighClasses(rows, w.Classes, w.ClassWeights)
			relabel(rows, w.Classes)
		}
		return rows.Encode(out)
	})
	if errors.Is(err, input.ErrEmpty) {
		return nil
	}
	return err
}

// relabel overwrites each label with the loss's y: ±1 for two classes, and else its class's position.
func relabel(rows *block.Set, classes []string) {
	classOf := problem.ClassOf(classes, rows)
	for _, b := range rows.All() {
		for i, label := range b.Label {
			y := classOf(label)
			if len(classes) == 2 {
				y = 2*y - 1
			}
			b.Label[i] = float64(y)
		}
	}
}

// describe states a fault in terms of the user's file, not of the staged copy.
func (s shard) describe(partition int, err error) *shardFault {
	f := &shardFault{Partition: partition, File: s.Name, Message: s.rename(err), Unclosed: errors.Is(err, delimited.ErrUnclosed)}
	placed, ok := errors.AsType[*fault.Error](err)
	if !ok || placed.Source != fault.Lines(input.DisplayName(s.Path)) {
		return f
	}
	f.Message, f.Line, f.Column = option.Translate(placed.Err, option.Flag), placed.Line, placed.Column
	if file, err := os.Open(s.Path); err == nil {
		defer file.Close()
		r := bufio.NewReader(file)
		for range f.Line {
			f.Text, _ = r.ReadString('\n')
		}
		f.Text = f.Text[:min(len(f.Text), 400)]
	}
	return f
}
