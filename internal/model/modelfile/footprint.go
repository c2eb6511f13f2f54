package modelfile

import (
	"bytes"
	"regexp"
	"strconv"

	"github.com/descent/descent/internal/base/spill"
)

// A footprint works out the memory that a model will take from its header, which
// is written to it piece by piece, since it may be too large to hold.
type footprint struct {
	preamble
	objects  int64 // in the JSON: at least one for each column of a table
	features int64
	tail     []byte // the end of the last piece, where a number may have been cut
}

var featureCount = regexp.MustCompile(`"features":(\d{1,12})`)

func (f *footprint) Write(piece []byte) (int, error) {
	const longestMatch = 32
	f.objects += int64(bytes.Count(piece, []byte("{")))
	f.tail = append(f.tail, piece...)
	for _, match := range featureCount.FindAllSubmatch(f.tail, -1) {
		count, _ := strconv.ParseInt(string(match[1]), 10, 64) // it is all digits
		f.features = max(f.features, count)
	}
	f.tail = append(f.tail[:0], f.tail[max(0, len(f.tail)-longestMatch):]...)
	return len(piece), nil
}

const (
	// A header is mostly names in base 64. As a table, a short one takes up to six times as much.
	headerGrowth = 6
	// A schema finds a feature by its index in a table of up to 16 slots for each.
	inverseBytes = 64
)

// kept bounds the memory of the model once it is loaded.
func (f *footprint) kept() int64 {
	body := f.bodyLength()
	features := min(f.features, body/12) // each has an index and a weight
	return headerGrowth*int64(f.HeaderLength) + body + inverseBytes*features
}

// loading bounds the memory while the file is in memory too, with its names out of base 64.
func (f *footprint) loading() int64 {
	return f.kept() + 2*int64(f.HeaderLength) + f.bodyLength()
}

// using bounds the memory for loading the model and then reading rows for it.
func (f *footprint) using() int64 {
	const firstRows = 16
	return max(f.loading(), f.kept()+spill.TableBytes(f.objects, firstRows*f.objects))
}
