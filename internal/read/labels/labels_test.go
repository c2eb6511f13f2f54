package labels

import (
	"slices"
	"strings"
	"testing"

	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/read/cell"
)

// adopt reads each chunk's labels, one to a line, and returns all their values.
func adopt(f *File, chunks ...string) (values []float64, err error) {
	for _, tokens := range chunks {
		var chunk Chunk
		var rows block.Builder
		for line, token := range strings.Fields(tokens) {
			label, err := chunk.Read([]byte(token), line)
			if err != nil {
				return nil, err
			}
			rows.EndRow(label, 1, line)
		}
		adopted, err := f.Adopt(chunk, rows.Block(block.Allocator{}), "line", 1+len(values))
		if err != nil {
			return nil, err
		}
		values = append(values, adopted.Label...)
	}
	return values, nil
}

func TestLabelsAreJoinedAcrossChunks(t *testing.T) {
	for _, c := range []struct {
		chunks, names []string
		want          []float64
	}{
		{[]string{"+1 -1", "2.5 1e2"}, nil, []float64{1, -1, 2.5, 100}},
		{[]string{"cat dog", "eel cat"}, []string{"cat", "dog", "eel"}, []float64{0, 1, 2, 0}},
		{[]string{"3.1 3.10", "3.10"}, []string{"3.1", "3.10"}, []float64{0, 1, 1}},
	} {
		f := File{Policy: Policy{Named: new(bool), Learning: true, Target: cell.UnknownTarget}}
		if got, err := adopt(&f, c.chunks...); !slices.Equal(got, c.want) || !slices.Equal(f.Names(), c.names) {
			t.Errorf("%q gives %v of %v (%v)", c.chunks, got, f.Names(), err)
		}
	}
}

func TestBadLabels(t *testing.T) {
	for tokens, want := range map[string]string{
		"0 1 l": `line 3: the label "l" is not a number, unlike 2 others`,
		"nan":   "not a finite number",
		"1,2":   "not one label",
		"3:1":   "where its label should be",
	} {
		if _, err := adopt(&File{}, tokens); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", tokens, err, want)
		}
	}
}
