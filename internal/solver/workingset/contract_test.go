package workingset_test

import (
	"testing"

	"github.com/descent/descent/internal/solver/datafit"
	"github.com/descent/descent/internal/solver/interior"
	"github.com/descent/descent/internal/solver/proximal"
	"github.com/descent/descent/internal/solver/workingset"
	"github.com/descent/descent/internal/testkit/methodtest"
	"github.com/descent/descent/internal/testkit/naive"
)

func TestProvesTheOptimumAndResumes(t *testing.T) {
	methodtest.ForEachKind(t, 0.01, 0.02, func(t *testing.T, p naive.Problem) {
		inner := proximal.Start
		if datafit.IsKinked(p.Datafit()) {
			inner = interior.Start
		}
		methodtest.Check(t, p, workingset.Starter(inner, workingset.Warm))
	})
}
