package spark

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"encoding/json"
	"errors"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/ingest"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/internal/read/survey"
	"github.com/descent/descent/loss"
	"github.com/descent/descent/spec"
)

// A setup is what stays the same for many rounds. It fills in as the job goes on.
type setup struct {
	Build   string
	Read    ingest.Options
	Labels  labelOptions
	IsTable bool
	// Plan is for surveying a table.
	Plan *survey.Plan
	bulk `json:"-"`
	// Classes is nil for a regression, and ClassWeights is nil if all are 1.
	Classes      []string
	ClassWeights []float64
}

// bulk is the part of a setup that may be large. A task whose rows are already parsed has no need of it.
type bulk struct {
	Files []file
	// LaterParts are the partitions that start inside a file.
	LaterParts []int
	// Keys are those of all the JSON Lines, and Like has the columns that files after the first must have.
	Keys [][]byte
	Like *feature.Table
	// Coding is for reading rows, and Indices for parsing them to train on.
	Coding  feature.Coding
	Indices []uint32
}

// labelOptions are as much of the problem's options as bears on counting labels.
type labelOptions struct {
	Task spec.Task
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
	findFormat step = iota
	findKeys
	guessColumns
	tallyParts
	surveyColumns
	takeCensus
	evaluate
)

// An answer is that of some consecutive partitions. Only its step's fields are set.
type answer struct {
	Fault *shardFault
	Notes []note

	Plan   []byte // in JSON
	Survey *survey.Survey
	Census *census
	Sums   *sums
}

// merge adds the answer of the partitions that come next.
func (a *answer) merge(s *setup, later *answer) error {
	a.Fault = cmp.Or(a.Fault, later.Fault)
	a.Notes = append(a.Notes, later.Notes...)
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
	first, err := json.Marshal(s)
	second, errSecond := json.Marshal(s.bulk)
	var out bytes.Buffer
	err = errors.Join(err, errSecond, writeFrames(&out, first, second))
	return out.Bytes(), err
}
