package datafile

import (
	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/ingest"
	"github.com/descent/descent/spec"
)

// Options says how to read. The zero value reads data to train on, and works out the rest. [spec.Reading] describes the fields.
type Options spec.Reading

// Labels says what a file's labels are.
type Labels = spec.Labels

// These are its values.
const (
	Classes = spec.Classes
	Numbers = spec.Numbers
)

// Check returns the error that reading would return for these options on any file.
func (o Options) Check() error { return ingest.Options(o).Check() }

// HeapLimit returns the share of Memory that is for Go's heap.
func (o Options) HeapLimit() int64 { return spill.NewStore("", o.Memory).Heap() }

// ErrOptions matches the errors that options are to blame for, such as a column that the file lacks. It is descent.ErrOptions.
var ErrOptions = errOptions

var errOptions = option.ErrInvalid
