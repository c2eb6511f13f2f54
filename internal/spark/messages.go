package spark

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"encoding/json"
	"errors"

	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/internal/read/survey"
	"github.com/descent/descent/loss"
)

// A setup is what stays the same for many rounds. It fills in as the job goes on.
type setup struct {
	Build  string
	Read   datafile.Options
	Labels labelOptions
	// Plan is for surveying a table, and Coding for reading rows.
	Plan   *survey.Plan
	Coding feature.Coding
	// The rest is for parsing rows to train on. Classes is nil for a regression,
	// and ClassWeights is nil if all are 1.
	Indices      []uint32
	Classes      []string
	ClassWeights []float64
}

// labelOptions are as much of the problem's options as bears on counting labels.
type labelOptions struct {
	Task problem.Task
	Loss string // "" for the default
}

func newLabelOptions(opts problem.Options) labelOptions {
	o := labelOptions{Task: opts.NamedTask()}
	if opts.Loss != nil {
		o.Loss = opts.Loss.Name()
	}
	return o
}

func (o labelOptions) restore() (opts problem.Options, err error) {
	opts.Task = o.Task
	if o.Loss != "" {
		opts.Loss, err = loss.Parse(o.Loss)
	}
	return opts, err
}

// A request is what one round asks of every partition.
type request struct {
	Step step
	Ask  ask
}

type step int

const (
	guessColumns step = iota
	surveyColumns
	takeCensus
	evaluate
)

// An answer is that of some consecutive partitions. Only its step's field is set.
type answer struct {
	Fault *shardFault

	Plan   []byte // in JSON
	Survey *survey.Survey
	Census *census
	Sums   *sums
}

// A shardFault is a fault in the data, which no retry would mend.
type shardFault struct {
	Partition     int
	File, Message string
	// Line, if not 0, counts within the partition, and Text is that line.
	Line         int
	Column, Text string
	// Unclosed is set if a partition may have ended inside a quoted cell.
	Unclosed bool
}

// merge adds the answer of the partitions that come next.
func (a *answer) merge(s *setup, later *answer) error {
	if later.Fault != nil && (a.Fault == nil || later.Fault.Unclosed && !a.Fault.Unclosed) {
		a.Fault = later.Fault
	}
	if a.Plan == nil {
		a.Plan = later.Plan
	}
	switch {
	case a.Survey != nil && later.Survey != nil:
		return a.Survey.Merge(s.Plan, later.Survey)
	case a.Census != nil && later.Census != nil:
		a.Census.merge(later.Census)
	case a.Sums != nil && later.Sums != nil:
		a.Sums.Add(later.Sums)
	}
	a.Survey = cmp.Or(a.Survey, later.Survey)
	a.Census = cmp.Or(a.Census, later.Census)
	a.Sums = cmp.Or(a.Sums, later.Sums)
	return nil
}

// mergeAll merges encoded answers, in order.
func mergeAll(s *setup, frames [][]byte) (*answer, error) {
	whole := &answer{}
	for _, frame := range frames {
		next := &answer{}
		if err := decode(frame, next); err != nil {
			return nil, err
		}
		if err := whole.merge(s, next); err != nil {
			return &answer{Fault: &shardFault{Message: option.Translate(err, option.Flag)}}, nil //nolint:nilerr // it is the data's
		}
	}
	return whole, nil
}

func encode(message any) ([]byte, error) {
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(message)
	return out.Bytes(), err
}

func decode(frame []byte, message any) error {
	return gob.NewDecoder(bytes.NewReader(frame)).Decode(message)
}

// A setup is two frames. Every task reads the first, which is small.
func (s *setup) encode() ([]byte, error) {
	light := *s
	light.Coding, light.Indices = feature.Coding{}, nil
	first, err := json.Marshal(light)
	second, errSecond := json.Marshal(setup{Coding: s.Coding, Indices: s.Indices})
	var out bytes.Buffer
	err = errors.Join(err, errSecond, writeFrames(&out, first, second))
	return out.Bytes(), err
}
