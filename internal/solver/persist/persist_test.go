package persist_test

import (
	"bufio"
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/descent/descent/internal/solver/persist"
)

type state struct {
	Small  struct{ Steps, Idle int }
	Values []float64
	Tables [][]float64
}

func (s *state) persist(c *persist.Codec) error {
	persist.Value(c, &s.Small)
	persist.Array(c, &s.Values)
	persist.Arrays(c, &s.Tables)
	return c.Err()
}

func TestCodecRestoresExactlyOrFails(t *testing.T) {
	saved := state{Values: []float64{math.Pi, math.Inf(-1), 5e-324}, Tables: [][]float64{{1}, {}, {2, 3}}}
	saved.Small.Steps = 7
	var file bytes.Buffer
	if err := saved.persist(persist.Saver(&file)); err != nil {
		t.Fatal(err)
	}
	restorer := func(length int) *persist.Codec {
		return persist.Restorer(bufio.NewReader(bytes.NewReader(file.Bytes()[:length])))
	}

	memory := make([]float64, 5)
	restored := state{Values: memory}
	restored.Small.Idle = 9 // which a saved 0 must replace
	if err := restored.persist(restorer(file.Len())); err != nil {
		t.Fatal(err)
	}
	if restored.Small != saved.Small || !slices.Equal(restored.Values, saved.Values) || !slices.EqualFunc(restored.Tables, saved.Tables, slices.Equal) {
		t.Errorf("%v was restored as %v", saved, restored)
	}
	if &restored.Values[0] != &memory[0] {
		t.Error("an array that had room was replaced")
	}
	for length := range file.Len() {
		if new(state).persist(restorer(length)) == nil {
			t.Errorf("the first %d of %d bytes gave no error", length, file.Len())
		}
	}
}
