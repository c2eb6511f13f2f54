package tune

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix/block"
)

// A copyFinder tells copies of a row from rows that are equal by chance.
//
// Were the features independent, a row would have the probability p that is the
// product of the frequencies of its values. Among n rows there are under n² pairs,
// so if p < 1/n² chance is not expected to repeat any such row: one that is repeated
// was copied. A row of a few categories has a far larger p, and is a copy only if it
// recurs far more often than n·p times.
//
// Its tables are hashed, so they take 3 MiB at most, however many the rows. A collision
// may report a row that has no copy, which only means that it is assigned a fold alone.
type copyFinder struct {
	repeated []uint64 // a bit for each hash of a row
	counts   []uint32 // of the rows, for each hash of a feature and its value
	rows     float64
	// ignored, if not nil, marks the features in which copies differ.
	ignored []bool
	hash    func(kernel.Row) uint64
}

// findCopies returns nil if no row is repeated.
func findCopies(data *block.Set) *copyFinder {
	const (
		mostWords  = 1 << 17 // 1 MiB for each of two tables of bits
		countSlots = 1 << 18 // and 1 MiB of counts
	)
	words := min(mostWords, 1<<bits.Len(uint(16*data.Rows())))
	f := &copyFinder{repeated: make([]uint64, words), rows: float64(data.Rows()), ignored: findStamps(data)}
	f.hash = rowHasher(data, func(feature int) bool { return f.compares(feature, 1) })
	seen := make([]uint64, words)
	found := false
	for _, b := range data.All() {
		for i := range b.Len() {
			word, bit := f.place(f.hash(b.Row(i)))
			if seen[word]&bit != 0 {
				f.repeated[word] |= bit
				found = true
			}
			seen[word] |= bit
		}
	}
	if !found || f.areAllCollisions(data) {
		return nil
	}
	f.counts = make([]uint32, countSlots)
	for _, b := range data.All() {
		for i := range b.Len() {
			row := b.Row(i)
			for k := range row.Len() {
				if feature, value := row.Entry(k); value != 0 {
					f.counts[hashEntry(feature, value)%countSlots]++
				}
			}
		}
	}
	return f
}

// areAllCollisions reports whether the rows that seem to be repeated are few, and none has the whole hash of another.
func (f *copyFinder) areAllCollisions(data *block.Set) bool {
	const mostSuspects = 1 << 16
	suspects := map[uint64]bool{}
	for _, b := range data.All() {
		for i := range b.Len() {
			hash := f.hash(b.Row(i))
			if word, bit := f.place(hash); f.repeated[word]&bit == 0 {
				continue
			}
			if suspects[hash] || len(suspects) == mostSuspects {
				return false
			}
			suspects[hash] = true
		}
	}
	return true
}

func (f *copyFinder) place(hash uint64) (word int, bit uint64) {
	return int(hash>>6) & (len(f.repeated) - 1), 1 << (hash % 64)
}

// A rarity says how common chance would make a row.
type rarity struct {
	// expected is n·p, and rarest counts the rows that have the least common of its values.
	expected, rarest float64
}

func (f *copyFinder) rarityOf(row kernel.Row) rarity {
	r := rarity{f.rows, f.rows}
	for k := 0; k < row.Len() && !f.isUnrepeatable(r); k++ {
		if feature, value := row.Entry(k); f.compares(feature, value) {
			count := min(f.rows, float64(f.counts[hashEntry(feature, value)&uint64(len(f.counts)-1)]))
			r = rarity{r.expected * count / f.rows, min(r.rarest, count)}
		}
	}
	return r
}

// isUnrepeatable reports whether chance is not expected to repeat any row that is so rare.
func (f *copyFinder) isUnrepeatable(r rarity) bool { return r.expected*f.rows < 1 }

// areCopies reports whether a given number of equal rows are more than chance would give.
func (f *copyFinder) areCopies(r rarity, rows int) bool {
	const (
		chance = 0.05
		// Rows that are a large part of a category are equal because their other columns follow from it.
		rowsPerCopy = 8
	)
	return f.isUnrepeatable(r) || rowsPerCopy*float64(rows) <= r.rarest && distuv.Poisson{Lambda: r.expected}.Survival(float64(rows-2)) < chance
}

// key returns a number that a row surely shares only with its copies, or 0 if it has none.
func (f *copyFinder) key(row kernel.Row) uint64 { return f.keyIf(row, f.isUnrepeatable) }

// candidateKey is key for rows that may be copies, if there prove to be enough of them.
func (f *copyFinder) candidateKey(row kernel.Row) uint64 {
	const mostExpected = 3 // beyond which later rows will have been seen before too
	return f.keyIf(row, func(r rarity) bool { return r.expected < mostExpected })
}

func (f *copyFinder) keyIf(row kernel.Row, isRare func(rarity) bool) uint64 {
	hash := f.hash(row)
	if word, bit := f.place(hash); f.repeated[word]&bit == 0 || !isRare(f.rarityOf(row)) {
		return 0
	}
	return hash
}

// oneOfEach returns a few of the rows without their copies. The finder may be nil.
func (f *copyFinder) oneOfEach(rows *block.Set) *block.Set {
	if f == nil {
		return rows
	}
	seen := map[uint64]bool{}
	return rows.Filter(func(b *block.Block, i, _ int) bool {
		key := f.key(b.Row(i))
		isFirst := key == 0 || !seen[key]
		seen[key] = true
		return isFirst
	})
}

func (f *copyFinder) compares(feature int, value float64) bool {
	return value != 0 && (f.ignored == nil || !f.ignored[feature])
}

// rowHasher returns a hash of some features of the data's rows. It depends on neither the order of a row's entries nor whether it
// stores its zeros. If all rows are laid out alike, their product with a random vector is such a hash, and far quicker.
func rowHasher(data *block.Set, includes func(feature int) bool) func(kernel.Row) uint64 {
	width := data.Schema().Len()
	if slices.ContainsFunc(data.Blocks(), func(b *block.Block) bool { return !b.Dense() || b.Row(0).Len() != width }) {
		return func(row kernel.Row) (hash uint64) {
			for k := range row.Len() {
				if feature, value := row.Entry(k); value != 0 && includes(feature) {
					hash += hashEntry(feature, value)
				}
			}
			return hash
		}
	}
	random := make([]float64, width)
	for j := range random {
		if includes(j) {
			random[j] = 1 + float64(hashEntry(j, 1))*0x1p-64
		}
	}
	return func(row kernel.Row) uint64 { return sample.Mix(math.Float64bits(kernel.Dot(row, random) + 0)) }
}

func hashEntry(feature int, value float64) uint64 {
	return sample.Mix(math.Float64bits(value) + uint64(feature)*0x9e3779b97f4a7c15)
}
