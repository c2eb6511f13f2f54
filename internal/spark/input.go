package spark

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/delimited"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/survey"
	"github.com/descent/descent/internal/read/table"
)

// A partition is a stretch of a text file, or some whole Parquet files.
type partition struct {
	File        string
	Start, Size int64
}

var errNoRows = errors.New("the input has no rows to train on")

// opening returns how a task opens its part of a table.
func opening(o datafile.Options) table.Opening {
	opening, _ := table.SettingsOf(o)
	opening.Threads = 1
	return opening
}

func choices(o datafile.Options) survey.Choices {
	_, choices := table.SettingsOf(o)
	return choices
}

func (d *driver) load(ctx context.Context, binary, whole bool) error {
	d.partitions = nil
	_, err := d.call(ctx, command{"do": "load", "paths": d.Paths, "binary": binary, "partitions": d.Partitions, "whole": whole}, nil, &d.partitions)
	return err
}

// heads returns the first lines of some partitions, as files.
func (d *driver) heads(ctx context.Context, partitions []int) ([]*input.File, error) {
	frames, err := d.call(ctx, command{"do": "heads", "partitions": partitions}, nil, nil)
	files := make([]*input.File, len(frames))
	for k, frame := range frames {
		files[k] = input.Of(displayName(d.partitions[partitions[k]].File), frame)
	}
	return files, err
}

// stage cuts the input into partitions and finds its format.
func (d *driver) stage(ctx context.Context, wholeFiles bool) error {
	read := &d.setup.Read
	if read.Group != "" {
		return option.Errorf("%s is for tuning, which Spark does not do", option.Name("Group"))
	}
	if err := d.load(ctx, false, wholeFiles); err != nil {
		return err
	}
	first := slices.IndexFunc(d.partitions, func(p partition) bool { return p.Size > 0 })
	if first < 0 {
		return errNoRows
	}
	if read.Format == "" {
		heads, err := d.heads(ctx, []int{first})
		if err != nil {
			return err
		}
		read.Format, _ = format.Guess(heads[0], read.Target != "")
		if read.Format == format.Delimited {
			read.Format = "csv"
		}
	}
	var err error
	d.prefixes = make([]string, len(d.partitions))
	switch read.Format {
	case format.VW:
		err = errors.New("on Spark the input must be LIBSVM, CSV or Parquet, and this is VW")
	case format.Parquet:
		err = d.load(ctx, true, true)
	case format.LIBSVM:
		if err = refuseTableOptions(read); err == nil {
			err = d.judgeLabels(ctx)
		}
	default:
		err = d.copyHeaders(ctx)
	}
	if err == nil {
		_, err = d.call(ctx, command{"do": "stage", "prefixes": d.prefixes}, nil, nil)
	}
	return err
}

// refuseTableOptions refuses the options that LIBSVM input would ignore.
func refuseTableOptions(o *datafile.Options) error {
	if o.Missing != nil {
		return option.Errorf("the input is in LIBSVM format, which has no use for %s; if it is a table, say %s", option.Name("Missing"), option.Set("Format", "csv"))
	}
	if o.Target != "" || o.Weight != "" || o.Cross != nil || len(slices.Concat(o.Ignore, o.Categorical, o.Numeric, o.Text)) > 0 {
		return option.Errorf("the input is in LIBSVM format, which has no columns to name; if it is a table, say %s", option.Set("Format", "csv"))
	}
	return nil
}

// judgeLabels decides, from the first lines of every partition of LIBSVM files,
// whether labels that are numbers must be kept apart by name.
func (d *driver) judgeLabels(ctx context.Context) error {
	target := cell.Target(d.setup.Read.Labels)
	var partitions []int
	for at, p := range d.partitions {
		if p.Size > 0 {
			partitions = append(partitions, at)
		}
	}
	heads, err := d.heads(ctx, partitions)
	var labels cell.NumericLabels
	for _, head := range heads {
		for line := range bytes.Lines(head.Head()) {
			if end := bytes.IndexAny(line, " \t\r\n"); end > 0 {
				if value, err := strconv.ParseFloat(string(line[:end]), 64); err == nil {
					labels.Add(line[:end], value, target)
				}
			}
		}
	}
	d.setup.Coding.NamedLabels = labels.MayNeedNames(target)
	return err
}

// copyHeaders gives each later partition of a file that file's header.
func (d *driver) copyHeaders(ctx context.Context) error {
	var firsts []int
	for at := 1; at < len(d.partitions); at++ {
		if d.partitions[at].Start > 0 && d.partitions[at-1].Start == 0 {
			firsts = append(firsts, at-1)
		}
	}
	if firsts == nil {
		return nil
	}
	heads, err := d.heads(ctx, firsts)
	for k := 0; err == nil && k < len(heads); k++ {
		var file table.File
		if file, err = opening(d.setup.Read).Open(ctx, heads[k]); err == nil {
			header := file.Source.(*delimited.Table).Preamble()
			for at := firsts[k] + 1; at < len(d.partitions) && d.partitions[at].Start > 0; at++ {
				d.prefixes[at] = header
			}
		}
	}
	return err
}

// learnColumns surveys a table as a local run does, a round for each pass.
func (d *driver) learnColumns(ctx context.Context) error {
	a, err := d.shareAndAsk(ctx, guessColumns)
	if err != nil {
		return err
	} else if a.Plan == nil {
		return errNoRows
	}
	plan := &survey.Plan{}
	if err := json.Unmarshal(a.Plan, plan); err != nil {
		return err
	}
	for d.setup.Plan = plan; d.setup.Plan != nil; {
		if a, err = d.shareAndAsk(ctx, surveyColumns); err != nil {
			return err
		} else if !plan.Revise(a.Survey) {
			d.setup.Plan = nil
		}
	}
	d.setup.Coding, err = table.Finish(plan, a.Survey, "the input")
	return err
}

func displayName(uri string) string { return text.Plain(strings.TrimPrefix(uri, "file:")) }

func (s shard) rename(err error) string {
	return strings.ReplaceAll(option.Translate(err, option.Flag), input.DisplayName(s.Path), displayName(s.Name))
}

var errSplitCell = errors.New("a partition ends inside a quoted cell")

// explain turns a worker's fault into an error. A line's number is known only in a file's first partition.
func (d *driver) explain(f *shardFault) error {
	next := f.Partition + 1
	switch {
	case f.Unclosed && next < len(d.partitions) && d.partitions[next].Start > 0:
		return errSplitCell
	case f.Line == 0:
		return errors.New(f.Message)
	}
	start := d.partitions[f.Partition].Start
	placed := &fault.Error{Source: fault.Lines(displayName(f.File)), Line: f.Line, Column: f.Column, Err: errors.New(f.Message)}
	if start > 0 {
		placed.Source = fault.Lines(fmt.Sprintf("%s, from byte %s,", displayName(f.File), text.Count(int(start))))
		placed.Line -= strings.Count(d.prefixes[f.Partition], "\n")
	}
	return fmt.Errorf("%w\nThe line is: %.200s", placed, text.Plain(strings.TrimRight(f.Text, "\n")))
}
