package survey

import (
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/feature/names"
	"github.com/descent/descent/internal/read/cell"
)

// Terms counts the rows that have each word and each pair of words, laid out as
// in a feature.Vocabulary.
type Terms struct {
	Words, Pairs     names.Table
	OfWords, OfPairs []Tally
	// OfBuckets has a tally for every hash. It replaces Words once that would be larger.
	OfBuckets []Tally

	row     uint32
	numbers []uint32 // scratch
}

// A Tally is of the rows that have a term.
type Tally struct {
	Weight float64
	// Rows stops at 2. A row of weight 2 counts as two.
	Rows uint32
	last uint32 // the row that it was last seen in
}

func (t *Terms) reset() {
	t.Words.Reset()
	t.Pairs.Reset()
	t.OfWords = t.OfWords[:0]
	t.OfPairs = t.OfPairs[:0]
}

// note adds rows to a term's tally, unless they are the row last added.
func note(table *names.Table, tallies *[]Tally, name []byte, rows Tally) uint32 {
	term := table.Add(name)
	if int(term) == len(*tallies) {
		*tallies = append(*tallies, rows)
	} else if t := &(*tallies)[term]; t.last != rows.last {
		*t = Tally{t.Weight + rows.Weight, min(2, t.Rows+rows.Rows), rows.last}
	}
	return term
}

func (t *Terms) add(words *cell.Words, weight float64, seed uint64, hashBits int) {
	t.row++
	row := Tally{weight, uint32(min(2, max(1, weight))), t.row}
	if hashBits > 0 {
		t.numbers = feature.AppendBuckets(t.numbers[:0], words, seed, hashBits)
		for _, bucket := range t.numbers {
			name := feature.BucketName(bucket)
			note(&t.Words, &t.OfWords, name[:], row)
		}
		return
	}
	var previous uint32
	for k := range words.Len() {
		word := note(&t.Words, &t.OfWords, words.At(k), row)
		if k > 0 {
			name := names.Pair(previous, word)
			note(&t.Pairs, &t.OfPairs, name[:], row)
		}
		previous = word
	}
}

func (t *Terms) addTags(tags *cell.Words, weight float64) {
	t.row++
	for k := range tags.Len() {
		note(&t.Words, &t.OfWords, tags.At(k), Tally{weight, uint32(min(2, max(1, weight))), t.row})
	}
}

// bucketsPerName is how many tallies take the memory of one name in a growing table.
const bucketsPerName = 8

func (t *Terms) merge(o *Terms, hashBits int) {
	most := len(t.OfWords) + len(o.OfWords) + len(o.OfBuckets)
	if hashBits > 0 && t.OfBuckets == nil && bucketsPerName*most >= 1<<hashBits {
		named := *t
		*t = Terms{OfBuckets: make([]Tally, 1<<hashBits)}
		t.mergeBuckets(&named)
	}
	if t.OfBuckets != nil {
		t.mergeBuckets(o)
	} else {
		t.mergeNames(o)
	}
}

func (t *Terms) mergeBuckets(o *Terms) {
	add := func(bucket uint32, rows Tally) {
		sum := &t.OfBuckets[bucket]
		sum.Weight += rows.Weight
		sum.Rows = min(2, sum.Rows+rows.Rows)
	}
	for word, rows := range o.OfWords {
		add(feature.Bucket(o.Words.Name(uint32(word))), rows)
	}
	for bucket, rows := range o.OfBuckets {
		add(uint32(bucket), rows)
	}
}

func (t *Terms) mergeNames(o *Terms) {
	t.row++
	t.numbers = t.numbers[:0]
	for word, rows := range o.OfWords {
		rows.last = t.row
		t.numbers = append(t.numbers, note(&t.Words, &t.OfWords, o.Words.Name(uint32(word)), rows))
	}
	for pair, rows := range o.OfPairs {
		first, second := names.Unpair(o.Pairs.Name(uint32(pair)))
		name := names.Pair(t.numbers[first], t.numbers[second])
		rows.last = t.row
		note(&t.Pairs, &t.OfPairs, name[:], rows)
	}
}

// rowsPerWeight returns how many rows a unit of weight counts as. That is 1, unless the weights
// add up to fewer than the rows, as shares do.
func (s *Survey) rowsPerWeight() float64 { return max(1, float64(s.Rows)/s.Weight) }

// vocabulary returns the terms that are in at least two rows.
func (t *Terms) vocabulary(totalWeight, rowsPerWeight float64) *feature.Vocabulary {
	v := &feature.Vocabulary{}
	kept := make([]uint32, len(t.OfWords))
	for bucket, rows := range t.OfBuckets {
		if rows.Rows >= 2 {
			name := feature.BucketName(uint32(bucket))
			v.Words.Add(name[:])
			v.AppendIDF(rowsPerWeight*rows.Weight, rowsPerWeight*totalWeight)
		}
	}
	for word, rows := range t.OfWords {
		if rows.Rows >= 2 {
			kept[word] = v.Words.Add(t.Words.Name(uint32(word)))
			v.AppendIDF(rowsPerWeight*rows.Weight, rowsPerWeight*totalWeight)
		}
	}
	for pair, rows := range t.OfPairs {
		if rows.Rows >= 2 { // and so are both its words
			first, second := names.Unpair(t.Pairs.Name(uint32(pair)))
			name := names.Pair(kept[first], kept[second])
			v.Pairs.Add(name[:])
			v.AppendIDF(rowsPerWeight*rows.Weight, rowsPerWeight*totalWeight)
		}
	}
	return v
}
