package newton_test

import (
	"testing"

	"github.com/descent/descent/internal/solver/newton"
	"github.com/descent/descent/internal/testkit/methodtest"
	"github.com/descent/descent/internal/testkit/naive"
)

func TestProvesTheOptimumAndResumes(t *testing.T) {
	methodtest.ForEachKind(t, 0.01, 0, func(t *testing.T, p naive.Problem) { methodtest.Check(t, p, newton.Start) })
}
