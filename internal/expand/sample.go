package expand

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/effect"
	"github.com/descent/descent/internal/problem"
	"github.com/descent/descent/loss"
)

const (
	// mostRows show any shape that explains a thousandth of the residuals.
	mostRows = 1 << 16
	// mostScores are looked at, which with more classes are those of the commonest.
	mostScores = 8
	// roomShare is the share of the memory that all the samples may take.
	roomShare = 8
)

// A screen is a sample of rows, with their nodes and residuals.
type screen struct {
	*Menu
	// nodes has, for each factor, each row's nearest node. A row with no position has the one after the last.
	nodes [][]uint16
	// derivatives has those of each row's weighted loss, for each score.
	derivatives [][]derivative
	// importance has that of each column, in a table too wide for all its pairs to be evaluated.
	importance map[int]float64
	// prior stands for the penalty, as so much more curvature in every cell.
	prior float64

	// Scratch space.
	cells, pooled []cell
	poolOf        []int
}

type derivative struct{ slope, curvature float64 }

// priorRows is the weight of the prior, in typical rows. It keeps cells of a few rows from counting.
const priorRows = 10

func newScreen(m *Menu, r Residuals) (*screen, error) {
	const derivativeBytes = 16
	rowBytes := 2*len(m.factors) + derivativeBytes*min(r.Model.Scores(), mostScores)
	affordable := r.Rows.Home().Store.Room() / int64(roomShare*max(1, r.Sharers)*rowBytes)
	rows := r.Rows.Sample(int(min(mostRows, affordable)))

	s := &screen{Menu: m, nodes: make([][]uint16, len(m.factors))}
	for k := range s.nodes {
		s.nodes[k] = make([]uint16, 0, rows.Rows())
	}
	locator := feature.NewLocator(m.table, m.factors)
	var row feature.Entries
	for range rows.Decoded(&row) {
		for k, position := range locator.Locate(&row, 0) {
			if position == feature.Nowhere {
				position = float64(m.factors[k].Nodes())
			}
			s.nodes[k] = append(s.nodes[k], uint16(position+0.5))
		}
	}
	return s, s.differentiate(r.Model, rows)
}

func (s *screen) differentiate(m *model.Model, rows *block.Set) error {
	expanded, err := rows.As(m.Schema, 1)
	if err != nil {
		return err
	}
	scored, err := m.Score(expanded)
	if err != nil {
		return err
	}
	if s.pairable > fullyPaired {
		s.importance = map[int]float64{}
		for _, part := range effect.Summarise(m, expanded) {
			s.importance[part.First.Column-1] += part.Importance
		}
	}
	classOf := func(float64) int { return 0 }
	if m.Classes() != nil {
		classOf = problem.ClassOf(m.Classes(), rows)
	}
	watched := watchedScores(m.Scores(), rows, classOf)
	s.derivatives = make([][]derivative, len(watched))
	k, scratch := m.Scores(), make([]float64, len(m.Classes()))
	for b, scores := range scored {
		for i, label := range b.Label {
			row := scores[i*k:][:k]
			if isSoftmax(m) {
				m.Probabilities(scratch, row)
				row = scratch
			}
			for at, score := range watched {
				d := derivativeOf(m, label, classOf(label), score, row[score])
				d = derivative{b.WeightOf(i) * d.slope, b.WeightOf(i) * d.curvature}
				s.derivatives[at] = append(s.derivatives[at], d)
				s.prior += priorRows * d.curvature
			}
		}
	}
	s.prior = max(s.prior/float64(len(watched)*max(1, rows.Rows())), math.SmallestNonzeroFloat64)
	return nil
}

func isSoftmax(m *model.Model) bool { return m.Scores() > 1 && m.Loss.Traits().Link == loss.Logit }

// derivativeOf takes one of a row's scores, or for a softmax its probability. A loss with no link
// is flat or straight in places, so it is given the curvature of the squared loss.
func derivativeOf(m *model.Model, y float64, class, score int, p float64) derivative {
	if m.Classes() != nil {
		y = -1
		if class == score+len(m.Classes())-m.Scores() {
			y = 1
		}
	}
	if isSoftmax(m) {
		return derivative{p - (y+1)/2, p * (1 - p)}
	}
	slope, curvature := m.Loss.Derivatives(y, p)
	if m.Loss.Traits().Link == loss.Identity {
		curvature = 1
	}
	return derivative{slope, curvature}
}

func watchedScores(scores int, rows *block.Set, classOf func(float64) int) []int {
	watched, sizes := make([]int, scores), make([]int, scores+1)
	for score := range watched {
		watched[score] = score
	}
	for _, b := range rows.All() {
		for _, label := range b.Label {
			sizes[classOf(label)]++
		}
	}
	slices.SortStableFunc(watched, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	return watched[:min(scores, mostScores)]
}
