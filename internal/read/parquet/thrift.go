package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// A thriftWalk goes over a value in Thrift's compact protocol without decoding it.
// The decoder allocates whatever a list claims, so a walk first shows that every
// element is really there, and what they will cost.
type thriftWalk struct {
	rest []byte
	cost int64
}

const (
	deepestThrift = 32
	// The elements of the outer lists are columns, row groups and column chunks.
	outerListDepth   = 3
	outerElementCost = 1024
	innerElementCost = 32
)

// A cutString is the error for data that ends inside a string.
type cutString struct {
	present int // bytes, with those of its length
	missing uint64
}

func (cutString) Error() string { return "a string in the metadata is cut short" }

// measureThrift returns the length of the struct that data starts with, and the
// memory for decoding it. If data has only its start, the error is a cutString or io.ErrUnexpectedEOF.
func measureThrift(data []byte) (length int, cost int64, err error) {
	w := thriftWalk{rest: data}
	err = w.value(thrift.STRUCT, 0)
	return len(data) - len(w.rest), w.cost, err
}

func (w *thriftWalk) value(kind thrift.Type, depth int) error {
	if depth > deepestThrift {
		return errors.New("the metadata is nested too deeply")
	}
	switch kind {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		return w.skip(1)
	case thrift.I16, thrift.I32, thrift.I64:
		_, err := w.number()
		return err
	case thrift.DOUBLE:
		return w.skip(8)
	case thrift.BINARY:
		present := len(w.rest)
		length, err := w.number()
		if err == nil && length > uint64(len(w.rest)) {
			return cutString{present: present, missing: length - uint64(len(w.rest))}
		}
		return cmp.Or(err, w.skip(length))
	case thrift.LIST, thrift.SET:
		return w.list(depth)
	case thrift.STRUCT:
		return w.fields(depth)
	}
	return errors.New("the metadata has a value of an unknown type")
}

func (w *thriftWalk) fields(depth int) error {
	for {
		idStep, kind, err := w.tag()
		if err != nil || idStep == 0 && kind == thrift.STOP {
			return err
		}
		if idStep == 0 { // the id follows in full
			if _, err := w.number(); err != nil {
				return err
			}
		}
		if kind == thrift.TRUE || kind == thrift.FALSE { // the tag is the value
			continue
		}
		if err := w.value(kind, depth+1); err != nil {
			return err
		}
	}
}

func (w *thriftWalk) list(depth int) error {
	const countFollows = 15
	count, kind, err := w.tag()
	if err == nil && count == countFollows {
		count, err = w.number()
	}
	for ; count > 0 && err == nil; count-- {
		w.cost += innerElementCost
		if kind == thrift.STRUCT && depth <= outerListDepth {
			w.cost += outerElementCost
		}
		err = w.value(kind, depth+1)
	}
	return err
}

// tag reads a byte that holds a small number and a type.
func (w *thriftWalk) tag() (uint64, thrift.Type, error) {
	if len(w.rest) == 0 {
		return 0, 0, io.ErrUnexpectedEOF
	}
	tag := w.rest[0]
	w.rest = w.rest[1:]
	return uint64(tag >> 4), thrift.Type(tag & 15), nil
}

func (w *thriftWalk) number() (uint64, error) {
	number, n := binary.Uvarint(w.rest)
	if n <= 0 {
		return 0, io.ErrUnexpectedEOF
	}
	w.rest = w.rest[n:]
	return number, nil
}

func (w *thriftWalk) skip(n uint64) error {
	if n > uint64(len(w.rest)) {
		return io.ErrUnexpectedEOF
	}
	w.rest = w.rest[n:]
	return nil
}
