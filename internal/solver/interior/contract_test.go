package interior_test

import (
	"testing"

	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/interior"
	"github.com/descent/descent/internal/testkit/methodtest"
	"github.com/descent/descent/internal/testkit/naive"
)

func TestProvesTheOptimumAndResumes(t *testing.T) {
	methodtest.ForEachKind(t, 0, 0.02, func(t *testing.T, p naive.Problem) {
		if datafit.IsKinked(p.Datafit()) {
			methodtest.Check(t, p, interior.Start)
		}
	})
}
