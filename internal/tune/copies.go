package tune

import (
	"math"
	"math/bits"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix/block"
)

// A copyFinder tells copies of a row from rows that are equal by chance.
//
// Were the features independent, a row would have the probability p that is the
// product of the frequencies of its values. Among n rows there are under n² pairs,
// so if p < 1/n² chance is not expected to repeat any such row: one that is repeated
// was copied. Rows of a few categories have a far larger p.
//
// Its tables are hashed, so they take 3 MiB at most, however many the rows. A collision
// may report a row that has no copy, which only means that it is assigned a fold alone.
type copyFinder struct {
	repeated []uint64 // a bit for each hash of a row
	counts   []uint32 // of the rows, for each hash of a feature and its value
	rows     float64
}

// findCopies returns nil if no row is repeated.
func findCopies(data *block.Set) *copyFinder {
	const (
		mostWords  = 1 << 17 // 1 MiB for each of two tables of bits
		countSlots = 1 << 18 // and 1 MiB of counts
	)
	words := min(mostWords, 1<<bits.Len(uint(16*data.Rows())))
	f := &copyFinder{repeated: make([]uint64, words), rows: float64(data.Rows())}
	seen := make([]uint64, words)
	found := false
	for _, b := range data.All() {
		for i := range b.Len() {
			word, bit := f.place(hashRow(b.Row(i)))
			if seen[word]&bit != 0 {
				f.repeated[word] |= bit
				found = true
			}
			seen[word] |= bit
		}
	}
	if !found {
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

func (f *copyFinder) place(hash uint64) (word int, bit uint64) {
	return int(hash>>6) & (len(f.repeated) - 1), 1 << (hash % 64)
}

// key returns a number that a row shares with its copies, or 0 if it has none.
func (f *copyFinder) key(row kernel.Row) uint64 {
	hash := hashRow(row)
	if word, bit := f.place(hash); f.repeated[word]&bit == 0 {
		return 0
	}
	expectedPairs := f.rows * f.rows
	for k := range row.Len() {
		if feature, value := row.Entry(k); value != 0 {
			count := f.counts[hashEntry(feature, value)&uint64(len(f.counts)-1)]
			expectedPairs *= min(1, float64(count)/f.rows)
		}
		if expectedPairs < 1 {
			return hash
		}
	}
	return 0
}

// hashRow depends on neither the order of a row's entries nor whether it stores its zeros.
func hashRow(row kernel.Row) (hash uint64) {
	for k := range row.Len() {
		if feature, value := row.Entry(k); value != 0 {
			hash += hashEntry(feature, value)
		}
	}
	return hash
}

func hashEntry(feature int, value float64) uint64 {
	return sample.Mix(math.Float64bits(value) + uint64(feature)*0x9e3779b97f4a7c15)
}
