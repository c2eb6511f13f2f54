package stream

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

const (
	// The sample is halved when it has more rows or entries than these, about 1 MB.
	mostRecalledRows    = 2048
	mostRecalledEntries = 1 << 17
	// leastRecalledRows is the fewest whose mean is taken to be normal.
	leastRecalledRows = 30

	// The order has spoiled a model if all three of these are passed. Its loss is spoiledRatio times what it was when the rows
	// came,
	spoiledRatio = 1.5
	// the rise is this share of the best constant's loss, which mild drift does not reach,
	spoiledShare = 0.1
	// and the rise is spoiledErrors standard errors.
	spoiledErrors = 4
)

// A Recall finds out whether a learner has forgotten its earlier rows. It keeps a uniform
// sample of them, with each one's loss just before it was learned.
//
// If the order is random, the last model has seen more than any earlier one, these very
// rows included, so its loss on them is no greater. If it is much greater, the learner
// has been following the order, and the progressive loss flatters the model.
type Recall struct {
	random   *rand.Rand
	halvings int // a row is kept with probability 2^−halvings
	skip     int // rows to pass over before the next one that is kept
	rows     []recalledRow
	entries  int
}

type recalledRow struct {
	features                []uint32
	values                  []float32 // nil if all are 1
	y, weight, offset, loss float64
}

// NewRecall returns an empty sample. Its choices are the same in every run.
func NewRecall() *Recall { return &Recall{random: rand.New(rand.NewPCG(1, 1))} }

// Offer is to be called before each Step, with the same arguments.
func (r *Recall) Offer(s *sgd, row int, y, weight, offset float64) {
	r.skip--
	if r.skip < 0 {
		r.keep(s, row, recalledRow{y: y, weight: weight, offset: offset})
	}
}

func (r *Recall) keep(s *sgd, row int, kept recalledRow) {
	features, values := s.entries(row)
	kept.features = slices.Clone(features)
	for _, value := range values {
		kept.values = append(kept.values, float32(value))
	}
	kept.loss = s.lossOf(kept.y, s.scoresOf(kept))
	r.rows = append(r.rows, kept)
	r.entries += len(kept.features)
	for len(r.rows) > mostRecalledRows || r.entries > mostRecalledEntries {
		r.halve()
	}
	// The gaps between rows that are kept independently are geometric.
	r.skip = int(r.random.ExpFloat64() / -math.Log1p(-math.Ldexp(1, -r.halvings)))
}

func (r *Recall) halve() {
	r.halvings++
	r.rows = slices.DeleteFunc(r.rows, func(recalledRow) bool { return r.random.IntN(2) == 0 })
	r.entries = 0
	for _, row := range r.rows {
		r.entries += len(row.features)
	}
}

// Spoiled returns the sample's loss now over its loss when the rows came, and whether
// that shows that their order has spoiled the model.
func (r *Recall) Spoiled(s *sgd, order *Order) (ratio float64, spoiled bool) {
	constant := []float64{0}
	if s.classes >= 2 {
		constant = make([]float64, s.classes)
		for class := range constant {
			constant[class] = math.Log(order.Count(class) + 1)
		}
	}
	if len(r.rows) < leastRecalledRows {
		return 1, false
	}
	var then, now, ofConstant float64
	rises := make([]float64, len(r.rows))
	for k, row := range r.rows {
		lossNow := s.lossOf(row.y, s.scoresOf(row))
		then += row.weight * row.loss
		now += row.weight * lossNow
		if !s.traits.Classes {
			constant[0] = s.constant() + row.offset
		}
		ofConstant += row.weight * s.lossOf(row.y, constant)
		rises[k] = row.weight * (lossNow - row.loss)
	}
	rise, deviation := stat.MeanStdDev(rises, nil)
	significant := rise > spoiledErrors*stat.StdErr(deviation, float64(len(rises)))
	return now / then, significant && now > spoiledRatio*then && now-then > spoiledShare*ofConstant
}

// scoresOf returns the averaged model's score of a row, or one score for each class.
func (s *sgd) scoresOf(row recalledRow) []float64 {
	scores := make([]float64, len(s.weights))
	for score := range s.weights {
		sum := s.intercept(score, 0) + row.offset
		for k, j := range row.features {
			x := 1.0
			if row.values != nil {
				x = float64(row.values[k])
			}
			sum += x * s.averageOf(score, j, 0)
		}
		scores[score] = sum
	}
	if s.traits.Classes && len(scores) == 1 {
		return []float64{0, scores[0]}
	}
	return scores
}

// lossOf returns a loss whose least value is 0. For classes it is that of the margin over
// the best rival, which keeps its meaning when more classes appear.
func (s *sgd) lossOf(y float64, scores []float64) float64 {
	if !s.traits.Classes {
		return s.Loss.Value(y, scores[0]) - s.Loss.Dual(y, 0)
	}
	rival := math.Inf(-1)
	for class, score := range scores {
		if class != int(y) {
			rival = max(rival, score)
		}
	}
	return s.Loss.Value(1, scores[int(y)]-rival)
}
