package onnx_test

import (
	"bytes"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/descent/descent/internal/feature/onnx"
)

// at returns the values of a field, by its path through nested messages. The numbers are those of onnx.proto.
func at(content []byte, path ...protowire.Number) (values [][]byte) {
	for len(content) > 0 {
		field, kind, n := protowire.ConsumeTag(content)
		value := content[n:][:protowire.ConsumeFieldValue(field, kind, content[n:])]
		if content = content[n+len(value):]; kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		if field == path[0] && len(path) > 1 {
			values = append(values, at(value, path[1:]...)...)
		} else if field == path[0] {
			values = append(values, value)
		}
	}
	return values
}

func TestAGraphFollowsTheSpecification(t *testing.T) {
	var g onnx.Graph
	rows := g.Lookup(g.Input("city", onnx.String, 1), map[string]int64{"b": 7, "a": 9}, 5)
	g.Output("out", g.Op("Gather", g.Constant([]float64{1, -2}, 2), rows), onnx.Double, 3)
	const graph, node, attribute, initializer, input, output, operatorSet = 7, 1, 5, 5, 11, 12, 8
	for want, path := range map[string][]protowire.Number{
		"LabelEncoder Gather Identity": {graph, node, 4},
		"a b":                          {graph, node, attribute, 9},
		"\x09 \x07":                    {graph, node, attribute, 8},
		"\x05":                         {graph, node, attribute, 3},
		"\x0b":                         {graph, initializer, 2},
		"\x00\x00\x00\x00\x00\x00\xf0\x3f\x00\x00\x00\x00\x00\x00\x00\xc0": {graph, initializer, 9},
		"\x08":      {graph, input, 2, 1, 1},
		"\x03":      {graph, output, 2, 1, 2, 1, 1},
		"\x0d \x02": {operatorSet, 2},
	} {
		if got := bytes.Join(at(g.Encode(), path...), []byte(" ")); string(got) != want {
			t.Errorf("field %v is %q, not %q", path, got, want)
		}
	}
}

func TestAFloatIsUsedOnlyWhereItKeepsTheDifferences(t *testing.T) {
	if onnx.ElementFor(40, 12) != onnx.Float || onnx.ElementFor(1.7e9, 3600) != onnx.Double || onnx.ElementFor(0, 1e-40) != onnx.Double {
		t.Error("an age needs a float, and a Unix time or a tiny number a double")
	}
}
