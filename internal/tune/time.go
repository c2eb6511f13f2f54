package tune

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/spec"
)

// This file finds the column, if any, that is the rows' time.

// A timeColumn puts rows in order.
type timeColumn struct {
	name string
	// place is that in a table.
	place int
	// feature has its value, and indicator is 1 where it is missing. That is −1 if it never is.
	feature, indicator int
}

// of returns a row's time, in the feature's units.
func (c *timeColumn) of(x kernel.Row) (time float32, isPresent bool) {
	for k := range x.Len() {
		switch j, value := x.Entry(k); {
		case j == c.feature:
			time = float32(value)
		case j == c.indicator && value != 0:
			return 0, false
		}
	}
	return time + 0, true // which turns −0 into 0
}

// timeInTable returns nil if the column does not vary.
func timeInTable(schema *feature.Schema, at int) *timeColumn {
	c := &schema.Coding().Table.Columns[at]
	first, end := c.Indices()
	j, known := schema.Feature(first)
	if !known {
		return nil
	}
	time := &timeColumn{name: c.Name, place: at, feature: int(j), indicator: -1}
	if j, known := schema.Feature(end - 1); known && c.Flagged {
		time.indicator = int(j)
	}
	return time
}

// chooseTime returns the column that a Search's Time names or leaves to be found, or nil if there is none.
func chooseTime(ctx context.Context, job *fitting.Job, named string, copies *copyFinder) (*timeColumn, error) {
	switch {
	case named == spec.NoTime || job.Rows.HasGroups():
		return nil, nil
	case named == "":
		return findTime(ctx, job, copies)
	}
	schema := job.Rows.Schema()
	t := schema.Coding().Table
	if t == nil {
		index, err := strconv.ParseUint(named, 10, 32)
		j, known := schema.Feature(uint32(index))
		if err != nil || !known || schema.Coding().IsNamed() {
			return nil, option.Invalid("%s takes a column of a table, or an index that the rows have; not %s", option.Name("Time"), text.Quote(named))
		}
		return &timeColumn{name: named, feature: int(j), indicator: -1}, nil
	}
	places, err := t.Find([]string{named})
	if err != nil {
		return nil, option.Invalid("%w", err)
	}
	at := places[0]
	if len(places) == 1 && t.IsFeature(at) && t.Columns[at].IsNumeric() {
		if time := timeInTable(schema, at); time != nil {
			return time, nil
		}
	}
	return nil, option.Invalid("%s takes one column of dates or numbers that vary, and %s is not one (%s).\nIf it should be, say %s",
		option.Name("Time"), text.Quote(named), t.Use(at, false), option.Set("Numeric", text.Argument(t.Columns[at].Name)))
}

// originWords mark a date that gives something an age. Residuals cannot tell a curved effect of that from a trend.
var originWords = regexp.MustCompile(`(?i)birth|manufactur|(^|\PL)(born|d\.?o\.?b|bday|built|founded)(\PL|$)`)

// datesOf returns the columns that could be the rows' time.
func datesOf(schema *feature.Schema) (candidates []*timeColumn) {
	t := schema.Coding().Table
	for at := 0; t != nil && at < len(t.Columns); at++ {
		c := &t.Columns[at]
		if t.IsFeature(at) && c.Kind == feature.Date && !originWords.MatchString(c.Name+" "+cell.LastWord(c.Name)) {
			if time := timeInTable(schema, at); time != nil {
				candidates = append(candidates, time)
			}
		}
	}
	return candidates
}

func findTime(ctx context.Context, job *fitting.Job, copies *copyFinder) (*timeColumn, error) {
	if datesOf(job.Rows.Schema()) == nil {
		return nil, nil
	}
	pilot, err := fitPilot(ctx, job, feature.Expansion{}, step{l2: job.Problem.DefaultL2})
	if err != nil {
		return nil, err
	}
	return timeShownBy(pilot, copies.oneOfEach(job.Rows.Sample(timeSample)))
}

// timeShownBy returns the column of dates in which a model's residuals of neighbouring rows are most clearly alike, if any.
func timeShownBy(m *model.Model, rows *block.Set) (*timeColumn, error) {
	residuals, err := residualsOf(m, rows)
	if err != nil {
		return nil, err
	}
	var best *timeColumn
	most := leastLikeness
	for _, time := range datesOf(rows.Schema()) {
		order := time.order(rows)
		for _, ofScore := range residuals {
			if own := likeness(ofScore, order); own > most {
				best, most = time, own
			}
		}
	}
	return best, nil
}

// sortedSample returns the times of some of the rows.
func (c *timeColumn) sortedSample(rows *block.Set) (times []float32) {
	for _, b := range rows.Sample(timeSample).All() {
		for i := range b.Len() {
			if time, isPresent := c.of(b.Row(i)); isPresent {
				times = append(times, time)
			}
		}
	}
	slices.Sort(times)
	return times
}

// order returns the places of the rows that have a time, the earliest first. Ties are in a random
// order, since a file may be sorted by its target.
func (c *timeColumn) order(rows *block.Set) (order []int) {
	var times []float32
	for _, b := range rows.All() {
		for i := range b.Len() {
			time, isPresent := c.of(b.Row(i))
			if isPresent {
				order = append(order, len(times))
			}
			times = append(times, time)
		}
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(times[a], times[b]), cmp.Compare(sample.Mix(uint64(a)), sample.Mix(uint64(b))))
	})
	if len(order) == 0 || times[order[0]] == times[order[len(order)-1]] {
		return nil
	}
	return order
}

// residualsOf returns each row's target less its prediction or, for classes, the loss's downward slope along
// each of the first few scores. The largest are clipped, so that a few rows cannot decide a test.
func residualsOf(m *model.Model, rows *block.Set) ([][]float64, error) {
	const mostScores, unclipped = 8, 0.99
	rows, err := rows.As(m.Schema, 1)
	if err != nil {
		return nil, err
	}
	scored, err := m.Score(rows)
	if err != nil {
		return nil, err
	}
	k, classOf, scratch := m.Scores(), problem.ClassOf(m.Classes(), rows), make([]float64, len(m.Classes()))
	slopes, curvatures := make([]float64, k), make([]float64, k)
	residuals := make([][]float64, min(k, mostScores))
	for b, scores := range scored {
		for i, y := range b.Label {
			if m.Classes() == nil {
				residuals[0] = append(residuals[0], y-m.Value(scores[i]))
				continue
			}
			m.ClassDerivatives(slopes, curvatures, classOf(y), scores[i*k:][:k], scratch)
			for score := range residuals {
				residuals[score] = append(residuals[score], -slopes[score])
			}
		}
	}
	if own := residuals[0]; m.Classes() == nil && len(own) > 0 {
		sorted := slices.Sorted(slices.Values(own))
		low, high := stat.Quantile(1-unclipped, stat.Empirical, sorted, nil), stat.Quantile(unclipped, stat.Empirical, sorted, nil)
		for i := range own {
			own[i] = min(max(own[i], low), high)
		}
	}
	return residuals, nil
}

const (
	// leastLikeness is in standard errors. Chance gives it to about one table in a thousand.
	leastLikeness = 4.5
	// leastCorrelation is the least that is worth giving up random folds for.
	leastCorrelation = 0.02
	// fewestRuns keeps the statistic near enough to normal.
	fewestRuns = 8
)

// likeness cuts the residuals, in some order, into runs, and tests whether those of one run are correlated.
// Long runs show a slow drift, and short ones a fast one. It returns the clearest result, in standard errors.
func likeness(residuals []float64, order []int) (clearest float64) {
	ordered := make([]float64, len(order))
	for k, i := range order {
		ordered[k] = residuals[i]
	}
	floats.AddConst(-stat.Mean(ordered, nil), ordered)
	floats.Scale(1/floats.Norm(ordered, 2), ordered)
	for length := 2; length*fewestRuns <= len(ordered); length *= 4 {
		var products, variance float64 // over the pairs in each run
		for run := range slices.Chunk(ordered, length) {
			var sum, squares, fourths float64
			for _, r := range run {
				sum, squares, fourths = sum+r, squares+r*r, fourths+r*r*r*r
			}
			products += sum*sum - squares
			variance += 2 * (squares*squares - fourths)
		}
		if correlation := products / float64(length-1); correlation > leastCorrelation {
			clearest = max(clearest, products/math.Sqrt(variance))
		}
	}
	return clearest
}
