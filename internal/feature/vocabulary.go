package feature

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/descent/descent/internal/feature/names"
	"github.com/descent/descent/internal/read/cell"
)

// A Vocabulary is the terms of a column of text: its words, then its pairs of
// neighbouring words. Under hashing there are only Words, and each is a BucketName.
type Vocabulary struct {
	Words names.Table `json:"words"`
	// Pairs are each a names.Pair of numbers in Words.
	Pairs names.Table `json:"pairs"`
	// IDF has a little-endian float32 for each term.
	IDF []byte `json:"idf"`
}

// Len returns the number of terms.
func (v *Vocabulary) Len() int { return v.Words.Len() + v.Pairs.Len() }

func (v *Vocabulary) bytes() int64 { return v.Words.Bytes() + v.Pairs.Bytes() + int64(len(v.IDF)) }

// AppendIDF gives the next term its weight, from the weight of the rows that have
// it and that of all the rows.
func (v *Vocabulary) AppendIDF(having, all float64) {
	v.IDF = binary.LittleEndian.AppendUint32(v.IDF, math.Float32bits(float32(1+math.Log((1+all)/(1+having)))))
}

func (v *Vocabulary) idf(term uint32) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(v.IDF[4*term:]))
}

// IDFs returns each term's IDF by its name or, if they are hashed, its hash.
func (v *Vocabulary) IDFs(hashed bool) map[string]float32 {
	idfs := make(map[string]float32, v.Len())
	for term := range uint32(v.Len()) {
		if name := v.Term(term); hashed && len(name) == len(BucketName(0)) {
			idfs["#"+strconv.FormatUint(uint64(Bucket([]byte(name))), 10)] = v.idf(term)
		} else {
			idfs[name] = v.idf(term)
		}
	}
	return idfs
}

func (v *Vocabulary) isValid() bool {
	// An IDF is 1 plus the logarithm of a float64 that is at least 1, so it lies well within these.
	const leastIDF, mostIDF = 0.5, 1e3
	for pair := range uint32(v.Pairs.Len()) {
		if !isPairBelow(v.Pairs.Name(pair), uint32(v.Words.Len())) {
			return false
		}
	}
	for term := range uint32(len(v.IDF) / 4) {
		if idf := v.idf(term); !(leastIDF < idf && idf < mostIDF) {
			return false
		}
	}
	return len(v.IDF) == 4*v.Len()
}

// Term returns a word, or two with a space between.
func (v *Vocabulary) Term(term uint32) string {
	if int(term) < v.Words.Len() {
		return string(v.Words.Name(term))
	}
	first, second := names.Unpair(v.Pairs.Name(term - uint32(v.Words.Len())))
	return v.Term(first) + " " + v.Term(second)
}

// appendTerms appends the known terms of a text, as often as they occur.
func (v *Vocabulary) appendTerms(terms []uint32, words *cell.Words) []uint32 {
	const unknown = math.MaxUint32
	previous := uint32(unknown)
	for k := range words.Len() {
		word, known := v.Words.Find(words.At(k))
		if !known {
			previous = unknown
			continue
		}
		terms = append(terms, word)
		if previous != unknown {
			name := names.Pair(previous, word)
			if pair, known := v.Pairs.Find(name[:]); known {
				terms = append(terms, uint32(v.Words.Len())+pair)
			}
		}
		previous = word
	}
	return terms
}

// AppendBuckets appends the hashes of a text's terms, as often as they occur.
func AppendBuckets(buckets []uint32, words *cell.Words, seed uint64, bits int) []uint32 {
	var previous uint64
	for k := range words.Len() {
		word := xxh3.HashSeed(words.At(k), seed)
		buckets = append(buckets, uint32(word)&(1<<bits-1))
		if k > 0 {
			buckets = append(buckets, uint32(xxh3.HashSeed(words.At(k), previous))&(1<<bits-1))
		}
		previous = word
	}
	return buckets
}

// BucketName returns the name of a hash in a Vocabulary.
func BucketName(bucket uint32) [8]byte { return names.Pair(bucket, 0) }

// Bucket undoes BucketName.
func Bucket(name []byte) uint32 {
	bucket, _ := names.Unpair(name)
	return bucket
}
