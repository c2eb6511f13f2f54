package solver

import (
	"bufio"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"

	"github.com/descent/descent/internal/kernel"
)

// A saved State is its small fields, by gob, and then its arrays as they lie in
// memory. Gob would copy them first, and they may not fit in memory even once.

// arrays lists a state's.
func (s *State) arrays() (vectors []*[]float64, rows []*perRow, lists []*rowLists) {
	vectors, rows = []*[]float64{&s.Weights, &s.Best}, []*perRow{&s.Alpha}
	if s.Ascent != nil {
		lists = append(lists, &s.Ascent.Active)
	}
	if n := s.Newton; n != nil {
		p := &n.System.Preconditioner
		vectors, rows = append(vectors, &n.Gradient, &p.Diagonal, &p.Means), append(rows, &n.Scores, &n.System.Curvature)
		for _, matrices := range [][][]float64{p.Factors, p.Hessians} {
			for k := range matrices {
				vectors = append(vectors, &matrices[k])
			}
		}
		for k := range n.Smoothing.Centres {
			rows = append(rows, &n.Smoothing.Centres[k])
		}
	}
	for k := 0; s.Gradient != nil && k < len(s.Gradient.Iterates); k++ {
		vectors = append(vectors, &s.Gradient.Iterates[k].V, &s.Gradient.Iterates[k].Sum)
	}
	return vectors, rows, lists
}

// hide sets some fields to nil, and returns the means to undo that.
func hide[T any](fields []*T) (undo func()) {
	values := make([]T, len(fields))
	for k, field := range fields {
		values[k], *field = *field, values[k]
	}
	return func() {
		for k, field := range fields {
			*field = values[k]
		}
	}
}

func (r *run) save(w io.Writer) error {
	vectors, rows, lists := r.arrays()
	err := func() error {
		defer hide(vectors)()
		defer hide(rows)()
		defer hide(lists)()
		return gob.NewEncoder(w).Encode(r.State)
	}()
	for _, v := range vectors {
		err = errors.Join(err, WriteArray(w, *v))
	}
	for at := range r.all() {
		for _, array := range rows {
			err = errors.Join(err, WriteArray(w, (*array)[at]))
		}
		for _, list := range lists {
			err = errors.Join(err, WriteArray(w, (*list)[at]))
		}
		if err != nil {
			break
		}
	}
	return err
}

func (r *run) load(in *bufio.Reader) (err error) {
	if err := gob.NewDecoder(in).Decode(r.State); err != nil {
		return err
	}
	vectors, rows, lists := r.arrays()
	for _, v := range vectors {
		if *v, err = ReadArray[float64](in, nil); err != nil {
			return err
		}
	}
	for _, array := range rows {
		*array = r.newPerRow(r.Scores)
	}
	for _, list := range lists {
		*list = makePerRow[int32](r.task, 1)
	}
	for at := range r.all() {
		for _, array := range rows {
			if _, err := ReadArray(in, (*array)[at]); err != nil {
				return err
			}
		}
		for _, list := range lists {
			if (*list)[at], err = ReadArray(in, (*list)[at]); err != nil {
				return err
			}
		}
	}
	return nil
}

// WriteArray writes an array's length and its memory.
func WriteArray[T kernel.Number](w io.Writer, array []T) error {
	if err := binary.Write(w, binary.LittleEndian, uint64(len(array))); err != nil {
		return err
	}
	_, err := w.Write(kernel.Bytes(array))
	return err
}

// ReadArray undoes WriteArray, into the start of room or, if that is nil, a new array.
func ReadArray[T kernel.Number](r io.Reader, room []T) ([]T, error) {
	var length uint64
	switch err := binary.Read(r, binary.LittleEndian, &length); {
	case err != nil:
		return nil, err
	case room == nil && 0 < length && length < 1<<40:
		room = make([]T, length)
	case length > uint64(len(room)):
		return nil, errors.New("an array is too long")
	}
	_, err := io.ReadFull(r, kernel.Bytes(room[:length]))
	return room[:length], err
}
