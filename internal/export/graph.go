package export

import (
	"encoding/binary"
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
	onnxFloat  = 1
	onnxInt64  = 7
	onnxString = 8
	onnxDouble = 11
)

const mlDomain = "ai.onnx.ml"

// A graph is a GraphProto. Its values are known by name.
type graph struct {
	message
	values int
}

func (g *graph) fresh() string {
	g.values++
	return "descent/" + strconv.Itoa(g.values)
}

func intAttribute(name string, n int64) message {
	return message{}.texts(1, name).number(3, n).number(20, 2)
}

func intsAttribute(name string, list []int64) message {
	return message{}.texts(1, name).numbers(8, list).number(20, 7)
}

func stringsAttribute(name string, list []string) message {
	return message{}.texts(1, name).texts(9, list...).number(20, 8)
}

func (g *graph) node(domain, operator string, inputs []string, output string, attributes ...message) string {
	n := message{}.texts(1, inputs...).texts(2, output).texts(4, operator).texts(7, domain)
	for _, a := range attributes {
		n = n.bytes(5, a)
	}
	g.message = g.bytes(1, n)
	return output
}

// op adds a standard operator with no attributes.
func (g *graph) op(operator string, inputs ...string) string {
	return g.node("", operator, inputs, g.fresh())
}

func (g *graph) with(attribute message, operator string, inputs ...string) string {
	return g.node("", operator, inputs, g.fresh(), attribute)
}

func (g *graph) cast(value string, element int64) string {
	return g.with(intAttribute("to", element), "Cast", value)
}

// constant adds a []float64, an []int64 or a []string of the given shape.
func (g *graph) constant(content any, shape ...int64) string {
	name := g.fresh()
	t := message{}.numbers(1, shape).texts(8, name)
	raw, _ := binary.Append(nil, binary.LittleEndian, content) // strings have none
	switch content := content.(type) {
	case []float64:
		t = t.number(2, onnxDouble).bytes(9, raw)
	case []int64:
		t = t.number(2, onnxInt64).bytes(9, raw)
	case []string:
		t = t.number(2, onnxString).texts(6, content...)
	}
	g.message = g.bytes(5, t)
	return name
}

func (g *graph) scalar(x float64) string { return g.constant([]float64{x}) }

// valueInfo describes a tensor whose first dimension counts the rows.
func valueInfo(name string, element int64, others ...int64) message {
	shape := message{}.bytes(1, message{}.texts(2, "rows"))
	for _, size := range others {
		shape = shape.bytes(1, message{}.number(1, size))
	}
	return message{}.texts(1, name).bytes(2, message{}.bytes(1, message{}.number(1, element).bytes(2, shape)))
}

func (g *graph) input(name string, element, width int64) string {
	g.message = g.bytes(11, valueInfo(name, element, width))
	return name
}

func (g *graph) output(name, value string, element int64, others ...int64) {
	g.node("", "Identity", []string{value}, name)
	g.message = g.bytes(12, valueInfo(name, element, others...))
}

// model returns the ModelProto, for operator sets that every runtime since 2021 has.
func (g *graph) model() message {
	return message{}.number(1, 7).texts(2, "descent").texts(3, build.Version()).bytes(7, g.texts(2, "descent")).
		bytes(8, message{}.number(2, 13)).bytes(8, message{}.texts(1, mlDomain).number(2, 2))
}
