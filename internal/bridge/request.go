// Package bridge is how the Python package talks to its child process, which serves one request.
//
// Standard input is a file, which the child maps. It holds arrays, then the request as JSON, and
// then that text's length in eight bytes. Standard output is a line of JSON for each heartbeat,
// and one for the reply, which is followed by its own arrays. Numbers are little-endian.
//
// The two sides ship in one wheel, so this protocol may change freely.
package bridge

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"os"

	"github.com/edsrzf/mmap-go"

	"github.com/descent/descent/internal/kernel"
)

// A Request says what to do, and with what.
type Request struct {
	// Action is "train", "tune", "learn", "open", "save", "score" or "interval".
	Action string `json:"action"`
	// Flags are the command line's, so that the two interfaces share their checks.
	Flags          []string           `json:"flags"`
	ClassWeights   map[string]float64 `json:"class_weights"`
	PenaltyFactors map[string]float64 `json:"penalty_factors"`
	// Level is an interval's.
	Level float64 `json:"level"`
	// Shape is a matrix's. It is nil if the rows are a table.
	Shape *[2]int `json:"shape"`
	// Rounded says that the values are float32 copies of a float64 matrix.
	Rounded bool `json:"rounded"`
	// Classes, if not nil, are what the labels are positions in.
	Classes []string `json:"classes"`
	// ColumnNames are a matrix's, to be saved with its model.
	ColumnNames []string `json:"column_names"`
	// Declared are all the classes that a stream will have.
	Declared []string `json:"declared"`
	// Arrays are a matrix's values, starts, indices, labels, weights, frequencies, offsets and groups; a table
	// in Parquet; and a model.
	Arrays map[string]Array `json:"arrays"`

	content []byte
}

// An Array is a stretch of the file, with NumPy's name for its type.
type Array struct {
	Offset int    `json:"offset"`
	Bytes  int    `json:"bytes"`
	Type   string `json:"type"`
}

var errNoRequest = errors.New("this command serves the Python package, and its input is not a request")

// Open maps a request's file, for as long as the process lives.
func Open(file *os.File) (*Request, error) {
	const lengthBytes = 8
	content, err := mmap.Map(file, mmap.RDWR, 0) // only so that parts can be discarded
	end := len(content) - lengthBytes
	if err != nil || end < 0 {
		return nil, errors.Join(errNoRequest, err)
	}
	r := &Request{content: content}
	length := binary.LittleEndian.Uint64(content[end:])
	if length > uint64(end) {
		return nil, errNoRequest
	}
	return r, json.Unmarshal(content[end-int(length):end], r)
}

// Bytes returns an array, or nil if the request has none of that name.
func (r *Request) Bytes(name string) []byte {
	a, present := r.Arrays[name]
	if !present {
		return nil
	}
	return r.content[a.Offset:][:a.Bytes:a.Bytes]
}

func view[T kernel.Number](r *Request, name string) []T {
	if r.Bytes(name) == nil {
		return nil
	}
	return kernel.View[T](r.Bytes(name))
}
