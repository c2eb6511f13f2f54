package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/descent/descent/internal/testkit/testenv"
)

func TestONNXRuntimeForgivesSpellingsAsWeDo(t *testing.T) {
	python := testenv.Need(t, "DESCENT_PYTHON", "a Python with onnxruntime")
	seen := []string{"New York", "new   york", "  New York  ", "Ｎｅｗ York", "Évry", "ÉVRY", "éVry", "7", "007", "7.00", "Oslo", "n/A", "", "  ?"}
	unseen := []string{"nEW yORK", " OsLo.", "oslo ", "7.0", "nUlL", "none", "Rome", "x"}
	file := func(cells []string) string {
		var rows strings.Builder
		for k, cell := range cells {
			fmt.Fprintf(&rows, "%d,%s,%d.5\n", k%3, cell, k)
		}
		return testenv.File(t, rows.String())
	}
	later := file(append(unseen, seen...))
	const flags = "--target 3 --no-header --categorical 2"
	exported, ours := exportAndPredict(t, "onnx", file(seen), flags, later)
	agree(t, flags, ours, cells(t, run(t, python, "testdata/run_onnx.py", exported, later)))
}
