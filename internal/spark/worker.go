package spark

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/edsrzf/mmap-go"

	"github.com/descent/descent/internal/base/build"
	"github.com/descent/descent/internal/base/outfile"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/internal/read/input"
)

type worker struct {
	setup
	setupPath string
	partition int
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
		w.partition, _ = strconv.Atoi(arguments[1])
		a, err = w.answerAll(ctx, frames)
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

// loadRest reads the large part of the setup, if it has not yet.
func (w *worker) loadRest() error {
	if w.rest == nil {
		return nil
	}
	err := readJSON(w.rest, &w.bulk)
	w.rest = nil
	return errors.Join(err, w.Coding.Restore())
}

func (w *worker) answerAll(ctx context.Context, frames [][]byte) (*answer, error) {
	var r request
	var shards []shard
	if len(frames) != 2 || decode(frames[0], &r) != nil || json.Unmarshal(frames[1], &shards) != nil {
		return nil, errors.New("the request is not one that this build understands")
	}
	whole := &answer{}
	for _, s := range shards {
		if err := s.link(); err != nil {
			return nil, err
		}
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
			return &answer{Fault: w.describe(ctx, s, err)}, nil
		}
	}
	return whole, nil
}

func (w *worker) answer(ctx context.Context, asked request, s shard) (*answer, error) {
	a := &answer{}
	if asked.Step == evaluate {
		return a, w.withRows(ctx, s, asked.Ask.Features, func(rows *block.Set) (err error) {
			if rows.Rows() > 0 {
				a.Sums, err = sumOver(ctx, rows, asked.Ask)
			}
			return err
		})
	}
	r, err := w.newReader(s)
	if err != nil {
		return nil, err
	}
	a.Notes = []note{{File: r.number}}
	switch n := &a.Notes[0]; asked.Step {
	case findFormat:
		err = r.findFormat(ctx, n)
	case findKeys:
		err = r.findKeys(ctx, n)
	case guessColumns:
		a.Plan, err = r.guessColumns(ctx)
	case tallyParts:
		err = r.tally(ctx, n)
	case surveyColumns:
		a.Survey, err = r.survey(ctx, n)
	default:
		a.Census, err = r.count(ctx)
	}
	return a, err
}

func (r *reader) count(ctx context.Context) (*census, error) {
	opts, err := r.Labels.restore()
	if err != nil {
		return nil, err
	}
	c := &census{}
	uses := &counter{large: map[uint32]int{}}
	err = r.scan(ctx, feature.OpenSchema(r.Coding), func(rows *block.Set) error {
		c.add(rows, uses, opts)
		return nil
	})
	c.Uses = uses.uses()
	if misfit := c.Labels.Misfit; misfit != nil {
		misfit.Where = displayName(r.Name) // a line of the staged copy would mislead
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
	r, err := w.newReader(s)
	if err != nil {
		return err
	}
	return r.scan(ctx, feature.NewSchema(w.Indices, w.Coding), func(rows *block.Set) error {
		rows = rows.Filter(func(b *block.Block, i, _ int) bool { return b.WeightOf(i) > 0 })
		if w.Classes != nil {
			rows = problem.WeighClasses(rows, w.Classes, w.ClassWeights)
			relabel(rows, w.Classes)
		}
		return rows.Encode(out)
	})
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
