// Package spark fits a model on an Apache Spark cluster. Spark reads, schedules and
// recovers; this binary does the arithmetic, both here and in every task.
//
// A job is a series of rounds. In each, every partition answers one request, and the
// answers are merged in the order of the partitions. So it cannot matter where a
// task ran, or how often.
package spark

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/base/build"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/ingest"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
)

// A Job is what to fit. Its loss must be smooth, and its penalty L2.
type Job struct {
	Paths []string
	Read  datafile.Options
	Fit   descent.Options
	// Partitions is by default the cluster's number of cores.
	Partitions int
}

// A Result is a finished job.
type Result struct {
	Model      *model.Model
	Notes      block.Notes
	Partitions int
	// Read is when the rows had been counted.
	Read time.Time
}

// Train starts Spark, runs a job and stops it.
func Train(ctx context.Context, c Cluster, job Job) (Result, error) {
	if err := job.Check(); err != nil {
		return Result{}, err
	}
	s, err := c.start(ctx)
	if err != nil {
		return Result{}, err
	}
	defer s.close()
	return job.run(ctx, s)
}

type driver struct {
	Job
	runner
	setup      setup
	partitions []partition
	passedOver []string
	// cores is the default number of partitions.
	cores int
}

func (job Job) run(ctx context.Context, r runner) (Result, error) {
	d := &driver{Job: job, runner: r}
	if err := job.Check(); err != nil {
		return Result{}, err
	}
	if _, err := d.call(ctx, command{"do": "cores"}, nil, &d.cores); err != nil {
		return Result{}, err
	}
	files, err := d.list(ctx)
	if err != nil {
		return Result{}, err
	}
	c, err := d.read(ctx, files, true)
	_, isObstacle := errors.AsType[obstacle](err)
	_, isInData := errors.AsType[dataError](err)
	// A fault, too, may only come of reading in parts. Where it is cheap to find out, the whole files decide.
	if isObstacle && streamsOnlyUpTo(d.setup.Files, largestWhole) || isInData && streamsOnlyUpTo(d.setup.Files, easilyShipped) {
		c, err = d.read(ctx, files, false)
	}
	if err != nil {
		return Result{}, err
	}
	c.Notes.PassedOver = d.passedOver
	result := Result{Notes: c.Notes, Partitions: len(d.partitions), Read: time.Now()}
	result.Model, err = d.fit(ctx, c)
	return result, err
}

// read stages the input, learns any table's columns and takes the census.
func (d *driver) read(ctx context.Context, files []file, mayStream bool) (*census, error) {
	d.setup = setup{Build: build.Version(), Read: ingest.Options(d.Read), Labels: newLabelOptions(d.options().Options)}
	d.setup.Files, d.setup.Coding = slices.Clone(files), feature.Coding{HashBits: d.Read.HashBits}
	if err := d.stage(ctx, mayStream); err != nil {
		return nil, err
	}
	if err := d.learnCoding(ctx); err != nil {
		return nil, err
	}
	a, err := d.shareAndAsk(ctx, takeCensus)
	if err != nil {
		return nil, err
	}
	return cmp.Or(a.Census, &census{}), nil
}

func (d *driver) share(ctx context.Context) error {
	encoded, err := d.setup.encode()
	if err == nil {
		_, err = d.call(ctx, command{"do": "share"}, encoded, nil)
	}
	return err
}

func (d *driver) shareAndAsk(ctx context.Context, s step) (*answer, error) {
	if err := d.share(ctx); err != nil {
		return nil, err
	}
	return d.ask(ctx, request{Step: s})
}

// mostDirect is how many bytes of answers may come straight to the driver in a round.
var mostDirect = 256 << 20

const (
	// fewestToGroup is the fewest partitions that make two groups of two.
	fewestToGroup = 4
	// mostDirectSurveys is the limit for surveys and censuses, whose sizes are not known beforehand.
	mostDirectSurveys = 64
)

// ask runs a round. If the answers are too large for one machine to take in, runs of
// about √partitions of them are merged on the cluster first.
func (d *driver) ask(ctx context.Context, r request) (*answer, error) {
	encoded, err := encode(r)
	if err != nil {
		return nil, err
	}
	n := len(d.partitions)
	group := 1
	tooLarge := n >= fewestToGroup && n*r.Ask.AnswerBytes() > mostDirect
	if tooLarge || n > mostDirectSurveys && r.Step != evaluate {
		group = int(math.Ceil(math.Sqrt(float64(n))))
	}
	var origins []origin
	frames, err := d.call(ctx, command{"do": "round", "group": group}, encoded, &origins)
	if err != nil {
		return nil, err
	}
	byOrigin := map[origin][]byte{}
	for k, o := range origins {
		byOrigin[o] = frames[k]
	}
	groups := make([][]byte, (n+group-1)/group)
	for g := range groups {
		groups[g] = byOrigin[origin{"group", g}]
		if group == 1 {
			groups[g] = byOrigin[origin{"part", g}]
		} else if groups[g] == nil { // one of its tasks had moved
			if groups[g], err = d.mergeGroup(byOrigin, g*group, min(n, (g+1)*group)); err != nil {
				return nil, err
			}
		}
	}
	whole, err := mergeAll(&d.setup, groups)
	if err != nil {
		return nil, err
	} else if whole.Fault != nil {
		return nil, d.explain(whole.Fault)
	}
	// Spark deals out whole files in an order of its own.
	slices.SortStableFunc(whole.Notes, func(a, b note) int { return a.File - b.File })
	return whole, nil
}

// An origin is a "part" or a "group", and its number.
type origin struct {
	Kind   string
	Number int
}

func (d *driver) mergeGroup(byOrigin map[origin][]byte, first, end int) ([]byte, error) {
	var members [][]byte
	for number := first; number < end; number++ {
		members = append(members, byOrigin[origin{"part", number}])
	}
	merged, err := mergeAll(&d.setup, members)
	if err != nil {
		return nil, err
	}
	return encode(merged)
}
