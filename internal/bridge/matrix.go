package bridge

import (
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
)

// Dataset returns the request's matrix as rows for a model's schema or, if that is nil, to train on. If they were rounded, and a fit
// needs their other digits, it calls needDigits, which must not return.
func (r *Request) Dataset(schema dataset.Schema, threads int, needDigits func()) (*dataset.Dataset, error) {
	if r.census.Rounded == 0 {
		needDigits = nil
	}
	set, err := r.matrix().set(feature.Of(schema), parallel.Threads(threads), needDigits)
	if frequencies := view[float64](r, "frequencies"); frequencies != nil && err == nil {
		set, err = set.WithFrequencies(frequencies)
	}
	if err != nil {
		return nil, err
	}
	if groups := view[int64](r, "groups"); groups != nil {
		set = set.Regroup(func(_ *block.Block, _, row int) uint64 { return uint64(groups[row]) })
	}
	return block.Wrap[dataset.Dataset](set), nil
}

// Batch returns the matrix as a stream's rows. The schema is that of any model to go on from.
func (r *Request) Batch(schema dataset.Schema, threads int) (*dataset.Dataset, error) {
	opts := dataset.Options{Labels: view[float64](r, "labels"), Weights: view[float64](r, "weights"), Schema: schema, Threads: threads}
	opts.Offsets = view[float64](r, "offsets")
	if r.Classes != nil {
		for _, position := range opts.Labels {
			opts.Classes = append(opts.Classes, r.Classes[int(position)])
		}
		opts.Labels = nil
	}
	return new(dataset.Stream).Batch(r.matrix().public(), opts)
}

// An anyMatrix hides the types of the values and the indices.
type anyMatrix interface {
	set(schema *feature.Schema, threads int, needDigits func()) (*block.Set, error)
	public() dataset.Matrix
}

type typedMatrix[T block.Float, I int32 | int64] struct{ *Request }

func (r *Request) matrix() anyMatrix {
	switch double, long := r.array("values").Type == "float64", r.array("indices").Type == "int64"; {
	case double && long:
		return typedMatrix[float64, int64]{r}
	case double:
		return typedMatrix[float64, int32]{r}
	case long:
		return typedMatrix[float32, int64]{r}
	}
	return typedMatrix[float32, int32]{r}
}

func (m typedMatrix[T, I]) arrays() *block.Matrix[T, I] {
	return &block.Matrix[T, I]{
		Rows: m.Shape[0], Columns: m.Shape[1],
		Values: view[T](m.Request, "values"), Starts: view[I](m.Request, "starts"), Indices: view[I](m.Request, "indices"),
	}
}

func (m typedMatrix[T, I]) set(schema *feature.Schema, threads int, needDigits func()) (*block.Set, error) {
	x := m.arrays()
	x.NeedDigits = needDigits
	if err := x.CheckShape(); err != nil {
		return nil, err
	}
	rows := block.Labelling{Labels: view[float64](m.Request, "labels"), LendsLabels: true, Names: m.Classes, Weights: view[float64](m.Request, "weights")}
	rows.Offsets = view[float64](m.Request, "offsets")
	return x.Set(rows, schema, threads)
}

func (m typedMatrix[T, I]) public() dataset.Matrix {
	x := m.arrays()
	if x.Starts == nil {
		return dataset.Dense[T]{Rows: x.Rows, Columns: x.Columns, Values: x.Values}
	}
	return dataset.CSR[T, I]{Columns: x.Columns, RowStarts: x.Starts, Indices: x.Indices, Values: x.Values}
}
