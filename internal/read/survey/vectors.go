package survey

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/records"
)

// VectorEvidence is of the cells that are lists of numbers.
type VectorEvidence struct {
	// Cells counts them. Real counts those that are floats, and Unlike the others that no list of tags would be.
	Cells, Real, Unlike int
	Empty               int
	Shortest, Longest   int
}

// observe takes in n cells that are such a list, and reports whether they are sure to be vectors.
func (v *VectorEvidence) observe(items []float64, isReal bool, n int) bool {
	if len(items) == 0 && !isReal {
		v.Empty += n
		return false
	}
	own := VectorEvidence{Cells: n, Shortest: len(items), Longest: len(items)}
	if isReal || slices.ContainsFunc(items, func(x float64) bool { return x-math.Trunc(x) > 0 || x-math.Trunc(x) < 0 }) {
		own.Real = n
	} else if slices.Min(items) < 0 || len(slices.Compact(slices.Sorted(slices.Values(items)))) < len(items) {
		own.Unlike = n
	}
	v.merge(own)
	return own.Real > 0
}

// observeText is observe for any text.
func (v *VectorEvidence) observeText(value []byte, n int) bool {
	items, err := cell.AppendVector(nil, value)
	return !errors.Is(err, cell.ErrNoVector) && v.observe(items, err != nil || len(items) > 0 && bytes.IndexByte(value, '.') >= 0, n)
}

func (v *VectorEvidence) merge(o VectorEvidence) {
	*v = VectorEvidence{
		v.Cells + o.Cells, v.Real + o.Real, v.Unlike + o.Unlike, v.Empty + o.Empty,
		min(cmp.Or(v.Shortest, o.Shortest), cmp.Or(o.Shortest, v.Shortest)), max(v.Longest, o.Longest),
	}
}

// areLists reports whether most cells are lists of numbers.
func (e *Evidence) areLists() bool { return 2*e.Vectors.Cells > e.present()-e.Vectors.Empty }

// areVectors also tells them from lists of tags that are whole numbers.
func (e *Evidence) areVectors() bool {
	const manyTags = 8 // which every row would hardly have exactly
	v := &e.Vectors
	return e.areLists() && (v.Real > 0 || v.Shortest == v.Longest && (v.Longest >= manyTags || 2*v.Unlike > v.Cells))
}

// VectorMoments are the weighted means of a column's vectors, and the sum of their squared distances from those. They leave
// out any whose length is not the first one's, or that are not finite. Encoding will report those.
type VectorMoments struct {
	Weight, Squares float64
	Means           []float64
}

// merge is as for Moments. It overwrites the other's means.
func (m *VectorMoments) merge(o VectorMoments) {
	if m.Weight == 0 {
		m.Means, m.Squares = append(m.Means[:0], o.Means...), 0
	}
	if len(o.Means) != len(m.Means) || o.Weight == 0 {
		return
	}
	floats.Sub(o.Means, m.Means)
	if distance, share := floats.Dot(o.Means, o.Means), o.Weight/(m.Weight+o.Weight); distance <= math.MaxFloat64 {
		m.Weight, m.Squares = m.Weight+o.Weight, m.Squares+o.Squares+distance*m.Weight*share
		floats.AddScaled(m.Means, share, o.Means)
	}
}

func (s *Survey) gatherVectors(c *Column, b *records.Batch, place int, missing *cell.MissingRule) {
	for k, row := range s.rows {
		items, err := b.Vector(row, place)
		if err == nil && len(items) > 0 {
			s.items = append(s.items[:0], items...)
			c.Vectors.merge(VectorMoments{Weight: s.weights[k], Means: s.items})
		}
		if isReal := b.Value(row, place).Type == records.Vector || bytes.IndexByte(b.Written(row, place), '.') >= 0; err == nil && isReal {
			c.Evidence.Vectors.observe(items, true, 1) // which spares parsing it again
			c.Evidence.Words++
		} else {
			c.Evidence.observeCell(b, row, place, missing)
		}
	}
}

// completeVector scales a column so that its mean squared distance from its mean is 1, as that of a column of numbers is.
func (p *Plan) completeVector(c *feature.Column, seen *Column) {
	m, empty := &seen.Vectors, seen.Evidence.Vectors.Empty
	c.Present, c.Missing = c.Present-empty, c.Missing+empty
	c.Means, c.Scale, c.Flagged, c.IsCentred = m.Means, math.Sqrt(m.Squares/m.Weight), c.Missing > 0 || p.Unending, !p.NoScale && !p.Uncentred
	if m.Weight == 0 { // every cell is at fault
		c.Means = make([]float64, max(1, seen.Evidence.Vectors.Longest))
	}
	if p.NoScale || !(c.Scale > 0) {
		c.Scale = 1
	}
}
