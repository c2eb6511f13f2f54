// Package persist saves and restores the state of a run.
package persist

import (
	"bufio"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix"
)

// A Codec either saves state or restores it. One function that passes each piece of the
// state to a Codec therefore does both. After an error it does nothing.
//
// Arrays are written as they lie in memory, since they may be too large to copy.
type Codec struct {
	w   io.Writer
	r   *bufio.Reader
	err error
}

// Saver returns a codec that saves to w.
func Saver(w io.Writer) *Codec { return &Codec{w: w} }

// Restorer returns a codec that restores what a Saver wrote.
func Restorer(r *bufio.Reader) *Codec { return &Codec{r: r} }

// Err returns the first error.
func (c *Codec) Err() error { return c.err }

// Value passes something small, whose fields must be exported.
func Value[T any](c *Codec, value *T) {
	switch {
	case c.err != nil:
	case c.w != nil:
		c.err = gob.NewEncoder(c.w).Encode(value)
	default:
		*value = *new(T) // since gob leaves out fields that are zero
		c.err = gob.NewDecoder(c.r).Decode(value)
	}
}

// Array passes an array of any length. It restores into the array's own memory if that is large enough.
func Array[T kernel.Number](c *Codec, array *[]T) {
	if c.err != nil {
		return
	}
	length := uint64(len(*array))
	if c.w != nil {
		if c.err = binary.Write(c.w, binary.LittleEndian, length); c.err == nil {
			_, c.err = c.w.Write(kernel.Bytes(*array))
		}
		return
	}
	const longest = 1 << 40
	switch c.err = binary.Read(c.r, binary.LittleEndian, &length); {
	case c.err != nil:
		return
	case length > longest:
		c.err = errors.New("an array is too long")
		return
	case length > uint64(cap(*array)):
		*array = make([]T, length)
	}
	*array = (*array)[:length]
	_, c.err = io.ReadFull(c.r, kernel.Bytes(*array))
}

// Rows passes an array for each part of a matrix.
func Rows[T kernel.Number](c *Codec, x *matrix.Matrix, arrays [][]T) {
	for at := range x.All() {
		Array(c, &arrays[at])
	}
}

// Arrays passes any number of arrays.
func Arrays(c *Codec, arrays *[][]float64) {
	count := len(*arrays)
	if Value(c, &count); count != len(*arrays) {
		*arrays = make([][]float64, count)
	}
	for k := range *arrays {
		Array(c, &(*arrays)[k])
	}
}
