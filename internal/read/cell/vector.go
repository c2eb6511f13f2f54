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

// itemsOf returns what a cell has between its brackets, as Python prints a list, a tuple, an array or a matrix of one row.
func itemsOf(list []byte) (_ []byte, isList bool) {
	if bytes.HasPrefix(list, []byte("array([")) || bytes.HasPrefix(list, []byte("tensor([")) {
		list = list[bytes.IndexByte(list, '(')+1 : max(bytes.IndexByte(list, '['), bytes.LastIndexByte(list, ']'))+1]
	}
	last := len(list) - 1
	if last > 2 && list[0] == '[' && list[1] == '[' {
		list, last = list[1:last], last-2
	}
	// With no comma and space, brackets are a minus.
	if last > 0 && (list[0] == '[' && list[last] == ']' || list[0] == '(' && list[last] == ')' && bytes.Contains(list, []byte(", "))) {
		return list[1:last], true
	}
	return nil, false
}

// AppendVector appends the numbers of a trimmed cell such as [0.1, 0.2]. They may have only spaces between them, as NumPy prints
// them. One that is null is NaN.
func AppendVector(items []float64, list []byte) (_ []float64, err error) {
	list, isList := itemsOf(list)
	if !isList {
		return items, ErrNoVector
	}
	for item := range bytes.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r <= ' ' }) {
		if number, isCall := bytes.CutSuffix(item, []byte(")")); isCall && bytes.HasPrefix(item, []byte("np.")) { // as np.float32(0.1) is
			item = number[bytes.IndexByte(number, '(')+1:]
		}
		switch x, fault := strconv.ParseFloat(string(item), 64); {
		case !errors.Is(fault, strconv.ErrSyntax):
			items = append(items, x)
		case string(item) == "null" || string(item) == "None":
			items = append(items, math.NaN())
		case bytes.EqualFold(item, []byte("true")):
			items = append(items, 1)
		case bytes.EqualFold(item, []byte("false")):
			items = append(items, 0)
		case string(item) == "...":
			err = ErrShortened
		default:
			return items, ErrNoVector
		}
	}
	return items, err
}
