// Package feature holds schemas. A schema says which feature, and so which
// weight, each thing in a user's record stands for.
package feature

// A Schema numbers the features of a data set from 0. It is immutable.
type Schema interface {
	// Len returns the number of features.
	Len() int
	// Name returns what the user's file calls a feature.
	Name(feature int) string
	// FileOrder returns every feature, in the order that the file has them.
	FileOrder() []int

	equal(Schema) bool
}

// Same reports whether rows of one schema mean the same under the other.
func Same(a, b Schema) bool { return a == b || a != nil && a.equal(b) }
