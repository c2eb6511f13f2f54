package block

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/descent/descent/internal/feature"
)

// A row has values by index.
type row map[uint32]float64

// build packs each group of rows into a block. Their labels count from 0.
func build(t *testing.T, groups ...[]row) *Set {
	t.Helper()
	var rows Builder
	var raw []Raw
	label := 0.0
	for _, group := range groups {
		for i, r := range group {
			for index, value := range r {
				rows.Add(index, value)
			}
			rows.SortRow()
			rows.EndRow(label, 1, i)
			label++
		}
		raw = append(raw, rows.Raw(Allocator{}))
	}
	blocks, schema, err := Number(raw, feature.Coding{}, Home{}, 2)
	if err != nil {
		t.Fatal(err)
	}
	return NewSet(blocks, schema, nil)
}

func expectRows(t *testing.T, s *Set, want ...row) {
	t.Helper()
	var got []row
	for _, b := range s.All() {
		for i := range b.Len() {
			r, x := row{}, b.Double().Row(i)
			for k := range x.Len() {
				if j, value := x.Entry(k); value != 0 {
					r[s.Schema().Indices()[j]] = value
				}
			}
			got = append(got, r)
		}
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

var (
	denseRows  = []row{{1: 0.1, 3: 2}, {1: 1e-50, 3: 1.0 / 3}}
	sparseRows = []row{{0: 7, 4_000_000_000: 0.7}, {}}
	binaryRows = []row{{3: 1, 900: 1}}
	allRows    = slices.Concat(denseRows, sparseRows, binaryRows)
)

func TestEveryLayoutKeepsItsValuesExactly(t *testing.T) {
	s := build(t, denseRows, sparseRows, binaryRows)
	if b := s.Blocks(); !b[0].Dense() || b[1].Dense() || !b[2].Binary() {
		t.Error("the rows do not have the three layouts")
	}
	expectRows(t, s, allRows...)
	expectRows(t, s.Filter(func(_ *Block, _, at int) bool { return at%2 == 0 }), allRows[0], allRows[2], allRows[4])

	var encoded bytes.Buffer
	if err := s.Encode(&encoded); err != nil {
		t.Fatal(err)
	}
	expectRows(t, NewSet(Decode(encoded.Bytes()), s.Schema(), nil), allRows...)
}

func TestRowsFollowOnlyASchemaThatCameFromTheirs(t *testing.T) {
	s := build(t, denseRows, sparseRows, binaryRows)
	span := feature.Coding{Span: s.Schema().Span()}
	trimmed, err := s.As(feature.NewSchema([]uint32{900, 1}, span), 2)
	if err != nil {
		t.Fatal(err)
	}
	expectRows(t, trimmed, row{1: 0.1}, row{1: 1e-50}, row{}, row{}, row{900: 1})
	for _, foreign := range []*feature.Schema{feature.NewSchema([]uint32{1, 2}, span), feature.NewSchema([]uint32{1}, feature.Coding{HashBits: 4})} {
		if _, err := s.As(foreign, 2); !errors.Is(err, feature.ErrSchema) {
			t.Errorf("%v: %v", foreign.Indices(), err)
		}
	}
}

func TestTheOffsetOfAMatrixIsTakenOffExactly(t *testing.T) {
	const clock = 1_700_000_001
	m := Matrix[float64, int]{Rows: 3, Columns: 2, Values: []float64{clock, 5, clock + 1, -5, clock + 3, 0.1}}
	s, err := m.Set(Labelling{Labels: make([]float64, 3)}, nil, 1)
	if err != nil {
		t.Fatal(err)
	}
	expectRows(t, s.Less(s.Shifts(), 1<<30, 1), row{2: 5}, row{1: 1, 2: -5}, row{1: 3, 2: 0.1})
}

func TestLabelsGetNamesOnlyIfANumberIsWrittenInTwoWays(t *testing.T) {
	for _, c := range []struct{ written, want []string }{
		{[]string{"3.10", "3.2", "3.10"}, nil},
		{[]string{"1", "1.0", "+1", "2"}, nil},
		{[]string{"3.1", "3.10", "2.0"}, []string{"3.1", "3.10", "2"}},
		{[]string{"007", "7"}, []string{"007", "7"}},
		{[]string{"9007199254740992", "9007199254740993"}, []string{"9007199254740992", "9007199254740993"}},
	} {
		var rows Builder
		for i, written := range c.written {
			label, _ := strconv.ParseFloat(written, 64)
			rows.NoteLabel([]byte(written))
			rows.EndRow(label, 1, i)
		}
		b := rows.Block(Allocator{})
		new(Spellings).Adopt(b)
		if got := NewSet([]*Block{b}, feature.NewSchema(nil, feature.Coding{}), nil).AsClasses().LabelNames(); !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v, want %v", c.written, got, c.want)
		}
	}
}
