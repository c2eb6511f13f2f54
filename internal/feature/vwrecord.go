package feature

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/read/records"
)

// A vwRecord encodes a record whose keys are namespace^feature. A cell is the
// feature's value if it is a number, and otherwise a category of it.
type vwRecord struct {
	*Namer
	features []vwFeature
	text     []byte         // the features' names, one after another
	factors  [2][]vwFeature // of the cross in hand
	product  []byte
}

type vwFeature struct {
	namespace string
	name      []byte // namespace|feature
	value     float64
}

// numberSyntax spares strconv.ParseFloat the words, for each of which it would allocate an error.
var numberSyntax = regexp.MustCompile(`^(?i:[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)|nan)$`)

func (v *vwRecord) encode(r *Record, cells *records.Batch) error {
	v.features = v.features[:0]
	v.text = v.text[:0]
	for at, key := range cells.Names {
		f := v.parse(key, cells.Written(0, at))
		if slices.Contains(v.coding.VW.Ignored, f.namespace) {
			continue
		}
		v.features = append(v.features, f)
		index, known := v.Index(f.name, PrefixOf(f.name[:len(f.namespace)+len("|")]))
		if known {
			r.Add(index, f.value)
		}
		if known && v.coding.IsHash(index) && v.coding.Span == nil { // a hash is known by its weight, unless zero weights were dropped
			_, known = r.schema.Feature(index)
		}
		if !known && v.coding.Span == nil { // a model that has dropped its zeros cannot tell
			r.Unseen = append(r.Unseen, key)
		}
	}
	for _, cross := range v.coding.VW.Crosses {
		if err := v.encodeCross(&r.Entries, cross); err != nil {
			return err
		}
	}
	if !r.Merge(0) {
		return errors.New("a value, or a product of two, is not a number within ±3.4e38")
	}
	return nil
}

func (v *vwRecord) parse(key string, content []byte) vwFeature {
	namespace, name, found := strings.Cut(key, "^")
	if !found {
		namespace, name = "", key
	}
	start := len(v.text)
	v.text = append(v.text, namespace...)
	v.text = append(v.text, '|')
	v.text = append(v.text, name...)
	value := 1.0
	if numberSyntax.Match(content) {
		value, _ = strconv.ParseFloat(string(content), 64) // too large a number is infinite, which Merge reports
	} else if len(content) > 0 {
		v.text = append(v.text, '=')
		v.text = append(v.text, content...)
	}
	return vwFeature{namespace: namespace, name: v.text[start:], value: value}
}

func (v *vwRecord) encodeCross(out *Entries, cross [2]string) error {
	for side, namespace := range cross {
		v.factors[side] = v.factors[side][:0]
		for _, f := range v.features {
			if f.namespace == namespace {
				v.factors[side] = append(v.factors[side], f)
			}
		}
	}
	if len(v.factors[0])*len(v.factors[1]) > MaxProducts {
		return ErrTooManyProducts
	}
	withItself := cross[0] == cross[1]
	for _, a := range v.factors[0] {
		for _, b := range v.factors[1] {
			if withItself && bytes.Compare(a.name, b.name) > 0 {
				continue
			}
			v.product = append(v.product[:0], a.name...)
			v.product = append(v.product, ' ')
			v.product = append(v.product, b.name...)
			if index, known := v.Index(v.product, NoPrefix); known {
				out.Add(index, a.value*b.value)
			}
		}
	}
	return nil
}
