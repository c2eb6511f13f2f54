// Package onnx builds ONNX graphs, for operator sets 13 and ML 2.
package onnx

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/descent/descent/internal/base/build"
)

// This file builds the messages of onnx.proto. Its numbers are that file's field numbers.

type message []byte

func (m message) number(field protowire.Number, n int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(n))
}

func (m message) bytes(field protowire.Number, content []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), content)
}

func (m message) texts(field protowire.Number, texts ...string) message {
	for _, s := range texts {
		m = m.bytes(field, []byte(s))
	}
	return m
}

func (m message) numbers(field protowire.Number, numbers []int64) message {
	for _, n := range numbers {
		m = m.number(field, n)
	}
	return m
}

// Element types.
const (
	Float  = 1
	Int64  = 7
	String = 8
	Double = 11
)

const mlDomain = "ai.onnx.ml"

// A Graph is a GraphProto. Its values are known by name.
type Graph struct {
	message
	values int
}

func (g *Graph) fresh() string {
	g.values++
	return "descent/" + strconv.Itoa(g.values)
}

func intAttribute(name string, n int64) message {
	return message{}.texts(1, name).number(3, n).number(20, 2)
}

func intsAttribute(name string, list []int64) message {
	return message{}.texts(1, name).numbers(8, list).number(20, 7)
}

func stringAttribute(name, value string) message {
	return message{}.texts(1, name).texts(4, value).number(20, 3)
}

func stringsAttribute(name string, list []string) message {
	return message{}.texts(1, name).texts(9, list...).number(20, 8)
}

func (g *Graph) node(domain, operator string, inputs []string, output string, attributes ...message) string {
	n := message{}.texts(1, inputs...).texts(2, output).texts(4, operator).texts(7, domain)
	for _, a := range attributes {
		n = n.bytes(5, a)
	}
	g.message = g.bytes(1, n)
	return output
}

// Op adds a standard operator with no attributes.
func (g *Graph) Op(operator string, inputs ...string) string {
	return g.node("", operator, inputs, g.fresh())
}

func (g *Graph) with(attribute message, operator string, inputs ...string) string {
	return g.node("", operator, inputs, g.fresh(), attribute)
}

// OpOnAxis adds a standard operator that works along an axis.
func (g *Graph) OpOnAxis(axis int64, operator string, inputs ...string) string {
	return g.with(intAttribute("axis", axis), operator, inputs...)
}

// Cast converts a value to another element type.
func (g *Graph) Cast(value string, element int64) string {
	return g.with(intAttribute("to", element), "Cast", value)
}

// Constant adds a []float64, an []int64 or a []string of the given shape.
func (g *Graph) Constant(content any, shape ...int64) string {
	name := g.fresh()
	t := message{}.numbers(1, shape).texts(8, name)
	raw, _ := binary.Append(nil, binary.LittleEndian, content) // strings have none
	switch content := content.(type) {
	case []float64:
		t = t.number(2, Double).bytes(9, raw)
	case []int64:
		t = t.number(2, Int64).bytes(9, raw)
	case []string:
		t = t.number(2, String).texts(6, content...)
	}
	g.message = g.bytes(5, t)
	return name
}

// Scalar adds a double.
func (g *Graph) Scalar(x float64) string { return g.Constant([]float64{x}) }

// valueInfo describes a tensor whose first dimension counts the rows.
func valueInfo(name string, element int64, others ...int64) message {
	shape := message{}.bytes(1, message{}.texts(2, "rows"))
	for _, size := range others {
		shape = shape.bytes(1, message{}.number(1, size))
	}
	return message{}.texts(1, name).bytes(2, message{}.bytes(1, message{}.number(1, element).bytes(2, shape)))
}

// Input adds an input of shape [rows, width].
func (g *Graph) Input(name string, element, width int64) string {
	g.message = g.bytes(11, valueInfo(name, element, width))
	return name
}

// Output names a value as an output, whose other dimensions follow the rows.
func (g *Graph) Output(name, value string, element int64, others ...int64) {
	g.node("", "Identity", []string{value}, name)
	g.message = g.bytes(12, valueInfo(name, element, others...))
}

// Encode returns the ModelProto, for operator sets that every runtime since 2021 has.
func (g *Graph) Encode() []byte {
	return message{}.number(1, 7).texts(2, "descent").texts(3, build.Version()).bytes(7, g.texts(2, "descent")).
		bytes(8, message{}.number(2, 13)).bytes(8, message{}.texts(1, mlDomain).number(2, 2))
}

// Flatten returns a value as a vector.
func (g *Graph) Flatten(value string) string { return g.Reshape(value) }

// Reshape gives a value these dimensions after the rows.
func (g *Graph) Reshape(value string, others ...int64) string {
	return g.Op("Reshape", value, g.Constant(append([]int64{-1}, others...), int64(1+len(others))))
}

// Lookup maps strings to numbers, with a fallback for those that the table lacks.
func (g *Graph) Lookup(value string, table map[string]int64, fallback int64) string {
	keys := slices.Sorted(maps.Keys(table))
	numbers := make([]int64, len(keys))
	for k, key := range keys {
		numbers[k] = table[key]
	}
	return g.node(mlDomain, "LabelEncoder", []string{value}, g.fresh(),
		stringsAttribute("keys_strings", keys), intsAttribute("values_int64s", numbers), intAttribute("default_int64", fallback))
}

// LowerASCII puts A to Z in lower case in the wanted strings of a vector, which must
// not be empty strings. The others become a placeholder.
func (g *Graph) LowerASCII(vector, wanted string) string {
	// StringNormalizer may drop empty strings, and refuses an empty vector. So
	// the placeholder also goes in front, and is cut off afterwards.
	placeholder := g.Constant([]string{"x"}, 1)
	padded := g.OpOnAxis(0, "Concat", placeholder, g.Op("Where", wanted, vector, placeholder))
	// C is the only locale that every machine has.
	lowered := g.node("", "StringNormalizer", []string{padded}, g.fresh(),
		stringAttribute("case_change_action", "LOWER"), stringAttribute("locale", "C"), intAttribute("is_case_sensitive", 1))
	return g.Op("Slice", lowered, g.Constant([]int64{1}, 1), g.Constant([]int64{math.MaxInt64}, 1))
}

// ElementFor returns Float, unless that would lose the differences among values
// that are spread about a centre.
func ElementFor(centre, spread float64) int64 {
	const (
		// A float has seven digits. This leaves five for the spread.
		mostSpreadsFromZero = 100
		// These leave eight orders of magnitude within a float's range.
		leastSpread, mostSpread = 1e-30, 1e30
	)
	if math.Abs(centre) > mostSpreadsFromZero*spread || spread > mostSpread || spread < leastSpread {
		return Double
	}
	return Float
}
