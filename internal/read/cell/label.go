package cell

import (
	"bytes"
	"math"
)

// A Target is what labels are known to be before they are read.
type Target int

// The targets.
const (
	UnknownTarget Target = iota
	ClassTarget
	NumberTarget
)

// ClassName returns the class that a label in plain digits names, if it is one.
// A plus sign and a fraction of zeros mean nothing, so 1, +1 and 1.0 are one class.
// Every other digit counts: 3.1 is not 3.10, and 2⁵³ is not 2⁵³ + 1.
func ClassName(label []byte) (name []byte, isPlain bool) {
	name = bytes.TrimPrefix(label, []byte("+"))
	whole, fraction, hasPoint := bytes.Cut(name, []byte("."))
	if !allDigits(bytes.TrimPrefix(whole, []byte("-"))) || len(fraction) > 0 && !allDigits(fraction) {
		return label, false
	}
	if hasPoint && len(bytes.Trim(fraction, "0")) == 0 {
		name = whole
	}
	if string(name) == "-0" {
		name = name[1:]
	}
	return name, true
}

// IsSmallWhole reports whether a label is a whole number that no other rounds to.
func IsSmallWhole(label float64) bool { return label == math.Trunc(label) && math.Abs(label) < 1<<53 }

// NumericLabels notices labels that name different classes but are one float64.
// Its zero value has seen none, and gob can carry it.
type NumericLabels struct {
	// Names has the first ClassName of each number.
	Names map[float64]string
	// Clash, if not empty, is two names of one number.
	Clash [2]string
	// Full is set once there are too many numbers to be classes.
	Full bool
}

// The most distinct numbers that are watched.
const (
	mostNamedClasses   = 2048 // more than a model can have
	mostGuessedClasses = 20   // as many as a table's target has when it may be classes
)

// Watches reports whether more labels could change the verdict.
func (n *NumericLabels) Watches(target Target) bool { return target != NumberTarget && !n.Full }

// Add takes in a label and its value.
func (n *NumericLabels) Add(label []byte, value float64, target Target) {
	name, isPlain := ClassName(label)
	if !isPlain || !n.Watches(target) {
		return
	}
	first, seen := n.Names[value]
	switch {
	case seen && first != string(name):
		n.Clash = [2]string{first, string(name)}
	case seen:
	case len(n.Names) == mostNamedClasses || len(n.Names) == mostGuessedClasses && target == UnknownTarget:
		*n = NumericLabels{Full: true}
	case n.Names == nil:
		n.Names = map[float64]string{value: string(name)}
	default:
		n.Names[value] = string(name)
	}
}

// Merge takes in the labels that another has seen.
func (n *NumericLabels) Merge(other *NumericLabels, target Target) {
	for value, name := range other.Names {
		n.Add([]byte(name), value, target)
	}
	if other.Full || n.Full {
		*n = NumericLabels{Full: true}
	} else if other.Clash[0] != "" {
		n.Clash = other.Clash
	}
}

// NeedNames reports whether reading the labels as numbers would merge classes.
// Unless they are known to be classes, they are if they have two values or are whole.
func (n *NumericLabels) NeedNames(target Target) bool {
	if n.Clash[0] == "" {
		return false
	}
	return target == ClassTarget || len(n.Names) <= 2 || n.all(func(x float64) bool { return x == math.Trunc(x) })
}

// MayNeedNames is NeedNames for labels of which more are to come.
func (n *NumericLabels) MayNeedNames(target Target) bool {
	return n.NeedNames(target) || target == ClassTarget && !n.all(IsSmallWhole)
}

func (n *NumericLabels) all(are func(float64) bool) bool {
	for value := range n.Names {
		if !are(value) {
			return false
		}
	}
	return true
}
