// Package bridge is how the Python package talks to its child process, which serves one request after another.
//
// A request is a line of JSON on standard input, followed by its arrays. A small array follows as it is. A large one comes
// through a ring of slots in shared memory, so that no page is mapped or copied twice: standard input has each slot's length in
// four bytes, and an empty line on standard output gives the slot back. Standard output also has a line of JSON for each
// heartbeat, and one for the reply, which is followed by its own arrays. Numbers are little-endian.
//
// The two sides ship in one wheel, so this protocol may change freely.
package bridge

import (
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/spec"
)

// A Request says what to do, and with what.
type Request struct {
	// Action is one of those in the worker's serve.
	Action string `json:"action"`
	// Flags are the command line's, so that the two interfaces share their checks.
	Flags          []string           `json:"flags"`
	ClassWeights   map[string]float64 `json:"class_weights"`
	PenaltyFactors map[string]float64 `json:"penalty_factors"`
	// Format is an export's.
	Format string `json:"format"`
	// FoldSizes has the number of training rows and of held-out ones, for each fold in the array "folds".
	FoldSizes [][2]int `json:"fold_sizes"`
	// Level is an interval's.
	Level float64 `json:"level"`

	// Shape is a matrix's. It is nil if the rows are a table.
	Shape *[2]int `json:"shape"`
	// Classes, if not nil, are what the labels are positions in.
	Classes []string `json:"classes"`
	// ColumnNames are a matrix's. They and any Indicator are to be saved with its model.
	ColumnNames []string         `json:"column_names"`
	Indicator   *model.Indicator `json:"indicator"`
	// Declared are all the classes that a stream will have.
	Declared []string `json:"declared"`

	// ModelKey, if not 0, names the request's model. Its file is among the arrays unless the child has it already.
	ModelKey int `json:"model_key"`
	// KeptKeys name the models that the child is to keep after this request.
	KeptKeys []int `json:"kept_keys"`

	// Arrays are a matrix's values, starts, indices, labels, weights, frequencies, offsets and groups; a table
	// in Parquet; and a model.
	Arrays []*Array `json:"arrays"`
	// census is of the values that were narrowed.
	census kernel.Census
}

// An Array is some numbers, with NumPy's name for their type.
type Array struct {
	Name   string `json:"name"`
	Bytes  int    `json:"bytes"`
	Type   string `json:"type"`
	InRing bool   `json:"in_ring"`
	// Narrow asks for float64s from the ring to be kept as float32s, which is how a fit stores them.
	Narrow  bool `json:"narrow"`
	content []byte
}

func (r *Request) array(name string) Array {
	for _, a := range r.Arrays {
		if a.Name == name {
			return *a
		}
	}
	return Array{}
}

// Bytes returns an array, or nil if the request has none of that name. It is valid until the next request.
func (r *Request) Bytes(name string) []byte { return r.array(name).content }

// Splits returns the request's folds, if it has any.
func (r *Request) Splits() (splits []spec.Split) {
	rows := view[int](r, "folds")
	for _, sizes := range r.FoldSizes {
		splits = append(splits, spec.Split{Training: rows[:sizes[0]], HeldOut: rows[sizes[0]:][:sizes[1]]})
		rows = rows[sizes[0]+sizes[1]:]
	}
	return splits
}

// IsLarge reports whether the request's work takes many milliseconds.
func (r *Request) IsLarge() bool {
	return slices.ContainsFunc(r.Arrays, func(a *Array) bool { return a.Bytes > 8*slotBytes })
}

// LostDigits reports whether narrowing has spoilt some values, so that the request must be sent again in float64.
func (r *Request) LostDigits() bool { return r.census.Huge+r.census.Tiny > 0 }

func view[T kernel.Number](r *Request, name string) []T {
	if r.Bytes(name) == nil {
		return nil
	}
	return kernel.View[T](r.Bytes(name))
}
