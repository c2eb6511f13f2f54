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
	slopes, curvatures := make([]float64, k), make([]float64, k)
	// A loss with no link is flat or straight in places, so it is given the curvature of the squared loss.
	hasLink := m.Loss.Traits().Link != loss.Identity
	for b, scores := range scored {
		for i, label := range b.Label {
			if m.Classes() == nil {
				slopes[0], curvatures[0] = m.Loss.Derivatives(label, scores[i])
			} else {
				m.ClassDerivatives(slopes, curvatures, classOf(label), scores[i*k:][:k], scratch)
			}
			for at, score := range watched {
				d := derivative{b.WeightOf(i) * slopes[score], b.WeightOf(i)}
				if hasLink {
					d.curvature *= curvatures[score]
				}
				s.derivatives[at] = append(s.derivatives[at], d)
				s.prior += priorRows * d.curvature
			}
		}
	}
	s.prior = max(s.prior/float64(len(watched)*max(1, rows.Rows())), math.SmallestNonzeroFloat64)
	return nil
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
