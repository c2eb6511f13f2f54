package block

import (
	"math"
	"slices"
	"sync"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/kernel"
)

// Values are stored as float32, which is what makes passes fast. This file keeps
// the means to get back the float64 values that were read, for the few fits that
// need them.

// precision says how a block's float32 values stand to those that were read.
type precision struct {
	// rounding is the greatest relative error of a float32 value. It is 0 if all are exact.
	rounding float64
	// exact has the values as they were read. It is nil if rounding lost nothing, if
	// origin or residues can give them, or if they are short decimals, which can be worked out again.
	exact []float64
	// residues, if not nil, has what to add to the bits of each value but the zeros, once it is a float64 again.
	residues []int32
	// origin, if not nil, fetches the values again from the matrix that they came from.
	origin func() []float64
	// cold is where exact or residues may be, and keeps them valid.
	cold *spill.ColdStore
	// double says that the block's rows are to use exact.
	double bool
}

// Float32Rounding is the greatest relative error in rounding a number to a normal float32.
const Float32Rounding = 0x1p-24

// ShortDecimalLimit bounds the digits of a short decimal. No two decimals of six
// digits round to the same float32, so the float32 alone identifies one.
const ShortDecimalLimit = 1e6

// setValues stores values as float32, with what it takes to get them back.
func (b *Block) setValues(to Allocator, values []float64, shortDecimals bool) {
	b.value = kernel.Carve[float32](to.Arena, len(values))
	if kernel.Narrow(b.value, values); kernel.Survey(values).Rounded == 0 {
		return
	}
	b.rounding = Float32Rounding
	if shortDecimals {
		return
	}
	b.cold = to.ColdStore
	scratch := residueBuffers.Get().(*[]int32)
	defer residueBuffers.Put(scratch)
	*scratch = slices.Grow((*scratch)[:0], len(values))[:len(values)]
	if residues, fit := findResidues(*scratch, b.value, values); fit {
		b.residues = spill.Keep(to.ColdStore, residues)
		return
	}
	b.exact = spill.Keep(to.ColdStore, values)
	b.keepTinyValues(values)
}

var residueBuffers = sync.Pool{New: func() any { return new([]int32) }}

// findResidues reports whether they all fit. They do unless some value is beyond the normal range of a float32.
func findResidues(residues []int32, rounded []float32, values []float64) (_ []int32, fit bool) {
	const most = 1 << 28 // half the last place of a float32, in those of a float64
	n, beyond := 0, uint64(0)
	for k, x := range values {
		bits := math.Float64bits(float64(rounded[k]))
		residue := math.Float64bits(x) - bits
		residues[n] = int32(residue)
		isEntry := (bits<<1 | -(bits << 1)) >> 63 // with no branch, which zeros would often mislead
		n += int(isEntry)
		beyond |= (most-residue)>>30 | (most+residue)>>30 | residue&(isEntry-1)
	}
	return residues[:n], beyond == 0
}

// smallestNormal is the least float32 that has full precision.
const smallestNormal = 0x1p-126

// keepTinyValues stops the values that are too small for a float32 from becoming 0.
func (b *Block) keepTinyValues(values []float64) {
	for k, x := range values {
		if math.Abs(x) < smallestNormal && x != 0 {
			// It keeps only its sign. The error is then below its own size, and it still
			// counts as an entry.
			b.value[k], b.rounding = float32(math.Copysign(smallestNormal, x)), 1
		}
	}
}

// Rounding returns the greatest error in a value that the block's rows give,
// relative to that value.
func (b *Block) Rounding() float64 {
	if b.double {
		return 0
	}
	return b.rounding
}

func (b *Block) doubleRow(from, to uint32) kernel.Row {
	if b.index == nil {
		return kernel.DoubleRow(nil, b.exact[from:to])
	}
	return kernel.DoubleRow(b.index[from:to], b.exact[from:to])
}

// Double returns a view whose rows have the values as they were read.
func (b *Block) Double() *Block {
	if b.Rounding() == 0 {
		return b
	}
	view := *b
	view.double = true
	view.exact = b.withOrigin().exact
	if view.exact == nil {
		view.exact = make([]float64, len(b.value))
		for k, x := range b.value {
			view.exact[k] = shortDecimal(x)
		}
	}
	return &view
}

// withOrigin returns a view that has any values that only its origin or its residues have.
func (b *Block) withOrigin() *Block {
	if b.origin == nil && b.residues == nil || b.exact != nil {
		return b
	}
	view := *b
	if b.origin != nil {
		view.exact = b.origin()
		return &view
	}
	view.exact = make([]float64, len(b.value))
	residues := b.residues
	for k, x := range b.value {
		if x != 0 {
			view.exact[k], residues = math.Float64frombits(math.Float64bits(float64(x))+uint64(residues[0])), residues[1:]
		}
	}
	return &view
}

func (b *Block) coldBytes() int { return 8*len(b.exact) + 4*len(b.residues) }

// exactValue returns entry k as it was read. The block must be from withOrigin.
func (b *Block) exactValue(k int) float64 {
	switch {
	case b.exact != nil:
		return b.exact[k]
	case b.rounding > 0:
		return shortDecimal(b.value[k])
	}
	return float64(b.value[k])
}

// shortDecimal returns the decimal of six digits that was rounded to x.
func shortDecimal(x float32) float64 {
	if x == 0 {
		return 0
	}
	// Powers of ten are exact up to 10²², so the last operation is the only rounding.
	// The readers take no value with more places for a short decimal.
	const mostPlaces = 22
	size := math.Abs(float64(x))
	places := min(mostPlaces, 5-int(math.Floor(math.Log10(size))))
	if places < 0 {
		return math.Round(float64(x)/math.Pow10(-places)) * math.Pow10(-places)
	}
	return math.Round(float64(x)*math.Pow10(places)) / math.Pow10(places)
}

// IsRounded reports whether Double would change any value.
func (s *Set) IsRounded() bool {
	for _, b := range s.blocks {
		if b.Rounding() > 0 {
			return true
		}
	}
	return false
}

// Double returns the rows with the values as they were read, kept as by Columns.
func (s *Set) Double(spare int64, threads int) *Set {
	home := s.copyHome(spare / 2)
	return s.derive(threads, func(_ int, from *Block) *Block {
		b := from.Double()
		if b != from { // a copy, since pages of the cold store would count against no limit
			home.Store.Touch(from.coldBytes())
			if from.exact != nil && !home.OnDisk() {
				b.exact = slices.Clone(b.exact)
			}
			b.exact = spill.Move(home.entries, b.exact)
		}
		return b
	}).At(home)
}
