package block

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/cell"
)

// As numbers, the labels 3.1 and 3.10 are one; as classes they are two. A reader may
// not know which they will be taken for. So it stores numbers, and this file keeps
// the few spellings that a number does not give back.

// Written holds some rows' labels as their file has them.
type Written struct {
	Text []byte
	// Label k is of row Rows[k], and ends at Ends[k] in Text.
	Rows, Ends []int
}

// NoteLabel records how the open row's label, which is a number, is written.
func (b *Builder) NoteLabel(label []byte) {
	const exactDigits = 15 // a float64 tells apart all numbers of so many
	hasSpareZero := len(label) > 1 && label[0] == '0' && label[1] != '.' ||
		bytes.HasSuffix(label, []byte("0")) && bytes.IndexByte(label, '.') >= 0
	if !hasSpareZero && len(label) <= exactDigits {
		return
	}
	b.written.Text = append(b.written.Text, label...)
	b.written.Rows = append(b.written.Rows, b.Rows())
	b.written.Ends = append(b.written.Ends, len(b.written.Text))
}

// NoteLabels is [Builder.NoteLabel] for rows that are packed already.
func (b *Block) NoteLabels(written Written) { b.written = written }

// Spellings lists the unusual spellings of one data set's labels.
type Spellings struct {
	names []string
	codes map[string]uint32 // one more than the place in names, or 0 for a usual spelling
	// tooMany is set once the labels cannot be classes.
	tooMany bool
}

// mostSpellings is more than the classes that a model can have.
const mostSpellings = 2048

// Adopt takes over what was noted of a block's labels. Calls come one at a time.
func (s *Spellings) Adopt(b *Block) {
	written := b.written
	b.written = Written{}
	start := 0
	for k, row := range written.Rows {
		if s.tooMany || row >= b.Len() {
			return
		}
		code := s.code(written.Text[start:written.Ends[k]], b.Label[row])
		start = written.Ends[k]
		if code == 0 {
			continue
		}
		if b.spelling == nil {
			b.spelling, b.spellings = make([]uint32, b.Len()), s
		}
		b.spelling[row] = code
	}
}

func (s *Spellings) code(written []byte, label float64) uint32 {
	name, isPlain := cell.ClassName(written)
	if !isPlain {
		return 0
	}
	code, seen := s.codes[string(name)]
	if seen {
		return code
	}
	// Where a point groups thousands, 3.100 is not the number that it seems.
	if value, _ := strconv.ParseFloat(string(name), 64); value == label && string(name) != NumberName(label) {
		s.names = append(s.names, string(name))
		code = uint32(len(s.names))
	}
	if s.codes == nil {
		s.codes = map[string]uint32{}
	}
	s.codes[string(name)] = code
	s.tooMany = len(s.codes) > mostSpellings
	return code
}

// A spelledLabel is a number, and the code of its spelling.
type spelledLabel struct {
	value float64
	code  uint32
}

func (b *Block) spelledLabel(i int) spelledLabel {
	if b.spelling == nil {
		return spelledLabel{value: b.Label[i]}
	}
	return spelledLabel{b.Label[i], b.spelling[i]}
}

// AsClasses returns the rows with labels that can be taken as classes. That is s itself,
// unless one number is written in two ways. The labels then have names, and the rows a
// schema of their own, under which later files are read in the same way.
func (s *Set) AsClasses() *Set {
	at := slices.IndexFunc(s.blocks, func(b *Block) bool { return b.spelling != nil })
	if s.labelNames != nil || at < 0 || s.blocks[at].spellings.tooMany {
		return s
	}
	codes := map[float64]uint32{}
	for _, b := range s.All() {
		for i, label := range b.Label {
			code := b.spelledLabel(i).code
			if first, seen := codes[label]; seen && first != code {
				return s.withNamedLabels()
			}
			codes[label] = code
		}
		if len(codes) > mostSpellings {
			break
		}
	}
	return s
}

// withNamedLabels returns a view whose labels are the names that the numbers were written as.
func (s *Set) withNamedLabels() *Set {
	home := s.home.fresh()
	places := map[spelledLabel]float64{}
	labelNames := []string{}
	named := s.derive(1, func(_ int, b *Block) *Block {
		labels := make([]float64, b.Len())
		for i := range labels {
			label := b.spelledLabel(i)
			if _, seen := places[label]; !seen {
				places[label] = float64(len(labelNames))
				labelNames = append(labelNames, b.spellings.name(label))
			}
			labels[i] = places[label]
		}
		view := *b
		view.Label = spill.Move(home.rows, labels)
		view.spelling = nil
		return &view
	}).At(home)
	named.labelNames = labelNames
	named.schema = feature.NewSchema(s.schema.Indices(), s.schema.Coding().NamingLabels(labelNames))
	return named
}

func (s *Spellings) name(label spelledLabel) string {
	if label.code == 0 {
		return NumberName(label.value)
	}
	return s.names[label.code-1]
}
