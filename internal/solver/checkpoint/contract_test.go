package checkpoint_test

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/descent/descent/internal/solver"
	"github.com/descent/descent/internal/solver/checkpoint"
)

var identity = checkpoint.Identity{Data: [16]byte{1}, Options: "options", Build: "build"}

// saved returns the path of a checkpoint in which problem 0 is finished and problem 1 is running.
func saved(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "fit.checkpoint")
	file, err := checkpoint.Open(path, identity)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	offer := func(state string) {
		save := func(w io.Writer) error {
			_, err := io.WriteString(w, state)
			return err
		}
		if err := file.Offer(t.Context(), 1, save); err != nil {
			t.Fatal(err)
		}
	}
	offer("early") // which must be passed over, since problem 0 is not finished
	file.Finish(0, solver.Result{Start: solver.Start{Weights: []float64{1, math.Pi}}, Objective: 0.5})
	offer("state")
	return path
}

func TestRecallsResultsAndState(t *testing.T) {
	file, err := checkpoint.Open(saved(t), identity)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if result, done, _ := file.Recall(0); !done || result.Objective != 0.5 || !slices.Equal(result.Weights, []float64{1, math.Pi}) {
		t.Errorf("problem 0 is recalled as %v, %v", result, done)
	}
	_, done, state := file.Recall(1)
	if done || state == nil {
		t.Fatal("problem 1 is not running")
	}
	if start, err := state.Peek(len("state")); string(start) != "state" {
		t.Errorf("its state is %q (%v)", start, err)
	}
}

func TestRefusesOtherFitsAndDamage(t *testing.T) {
	path := saved(t)
	refused := func(as checkpoint.Identity, cause string) {
		t.Helper()
		if _, err := checkpoint.Open(path, as); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("the error is %v, want one about %q", err, cause)
		}
	}
	refused(checkpoint.Identity{Options: "options", Build: "build"}, "other data")
	refused(checkpoint.Identity{Data: identity.Data, Build: "build"}, "a run with other")
	refused(checkpoint.Identity{Data: identity.Data, Options: "options"}, "another version")
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	flipped := slices.Clone(content)
	flipped[len(flipped)-6] ^= 1
	for _, damaged := range [][]byte{flipped, content[:len(content)-1], content[:9]} {
		if err := os.WriteFile(path, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		refused(identity, "damaged")
	}
}
