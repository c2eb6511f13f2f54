package cell

import (
	"bytes"
	"errors"
	"math"
	"strconv"
)

// ErrNoVector says that a cell is not a list of numbers, and ErrShortened that it is one with "..." in place of most of them.
var (
	ErrNoVector  = errors.New("is not a list of numbers, such as [0.1, 0.2]")
	ErrShortened = errors.New("has ... in place of most of its numbers, as NumPy prints a long array; save the vectors as lists, or in Parquet")
)

// AppendVector appends the numbers of a trimmed cell such as [0.1, 0.2]. They may have only spaces between them, as NumPy prints
// them. One that is null is NaN.
func AppendVector(items []float64, list []byte) (_ []float64, err error) {
	if len(list) < 2 || list[0] != '[' || list[len(list)-1] != ']' {
		return items, ErrNoVector
	}
	for item := range bytes.FieldsFuncSeq(list[1:len(list)-1], func(r rune) bool { return r == ',' || r <= ' ' }) {
		if number, isCall := bytes.CutSuffix(item, []byte(")")); isCall && bytes.HasPrefix(item, []byte("np.")) { // as np.float32(0.1) is
			item = number[bytes.IndexByte(number, '(')+1:]
		}
		switch x, fault := strconv.ParseFloat(string(item), 64); {
		case !errors.Is(fault, strconv.ErrSyntax):
			items = append(items, x)
		case string(item) == "null" || string(item) == "None":
			items = append(items, math.NaN())
		case string(item) == "...":
			err = ErrShortened
		default:
			return items, ErrNoVector
		}
	}
	return items, err
}
