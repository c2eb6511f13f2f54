package tune

import (
	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
)

// A segment is a fold's models at two penalties, with held-out rows on which to judge those that lie between.
type segment struct {
	fold     *fold
	from, to *model.Model
	rows     *block.Set
}

// newSegment returns that from an earlier model of a fold to its latest. Scores are linear in the weights, so rows that are
// in memory are replaced by their scores under the two, and are not gone through again.
func newSegment(f *fold, earlier *model.Model, metric string) segment {
	s := segment{fold: f, from: earlier, to: f.model, rows: f.rowsFor(metric)}
	k := earlier.Scores()
	if s.rows.Home().OnDisk() || 2*k*s.rows.Rows() > s.rows.Entries() {
		return s
	}
	both := make([]float64, 0, 2*len(earlier.Weights))
	for at := 0; at < len(earlier.Weights); at += k {
		both = append(append(both, earlier.Weights[at:at+k]...), f.model.Weights[at:at+k]...)
	}
	schema := feature.NewSchema(matrix.First(2*k), feature.Coding{})
	s.rows = s.rows.Products(both, schema, earlier.Fit.DoublePrecision || f.model.Fit.DoublePrecision)
	for end, m := range []**model.Model{&s.from, &s.to} {
		*m = &model.Model{Schema: schema, Loss: f.model.Loss, Fit: f.model.Fit, Weights: make([]float64, (2*k+1)*k)}
		(*m).Fit.DoublePrecision = true
		for score := range k {
			(*m).Weights[(end*k+score)*k+score] = 1
		}
	}
	return s
}

// at returns a fold that is judged as the one at some share of the way would be.
func (s segment) at(share float64) *fold {
	return &fold{job: s.fold.job, heldOut: s.rows, model: between(s.from, s.to, share)}
}

func between(from, to *model.Model, share float64) *model.Model {
	m := *to
	m.Weights = floats.ScaleTo(make([]float64, len(to.Weights)), share, to.Weights)
	floats.AddScaled(m.Weights, 1-share, from.Weights)
	return &m
}

// judgeBetween adds to a contender the penalties that lie between the first and the last of some, at which the folds had
// the earlier models and have their latest.
func (t *tuner) judgeBetween(c *contender, folds []*fold, earlier []*model.Model, penalties []float64) error {
	segments, last := make([]segment, len(folds)), len(penalties)-1
	_ = eachFold(t.job, len(folds), func(k int) error {
		segments[k] = newSegment(folds[k], earlier[k], c.curve.metric)
		return nil
	})
	for _, lambda := range penalties[1:last] {
		share, standIns := (penalties[0]-lambda)/(penalties[0]-penalties[last]), make([]*fold, len(folds))
		for k := range segments {
			standIns[k] = segments[k].at(share)
		}
		v, err := t.judge(standIns, &c.curve, lambda)
		if err != nil {
			return err
		}
		c.add(v, func(k int) *model.Model { return between(earlier[k], folds[k].model, share) })
	}
	return nil
}
