package block

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/descent/descent/internal/read/cell"
)

// NumberName returns the one spelling of a numeric label.
func NumberName(label float64) string {
	if label == 0 {
		return "0" // not "-0"
	}
	if whole := int64(label); float64(whole) == label {
		return strconv.FormatInt(whole, 10)
	}
	return strconv.FormatFloat(label, 'g', -1, 64)
}

// CompareClasses orders the names of classes by value where they are numbers, and then by spelling.
func CompareClasses(a, b string) int {
	x, _ := strconv.ParseFloat(a, 64) // 0 for a word
	y, _ := strconv.ParseFloat(b, 64)
	return cmp.Or(cmp.Compare(x, y), cmp.Compare(a, b))
}

// MatchClass returns the places of the classes that a user may mean by a name.
func MatchClass(classes []string, name string) []int {
	if class, isPlain := cell.ClassName([]byte(name)); isPlain && !slices.Contains(classes, name) && slices.Contains(classes, string(class)) {
		name = string(class)
	}
	if number, err := strconv.ParseFloat(name, 64); err == nil && !slices.Contains(classes, name) {
		name = NumberName(number)
	}
	return cell.NewMatcher(classes).Match(name)
}
