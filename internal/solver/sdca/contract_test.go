package sdca_test

import (
	"math"
	"testing"

	"github.com/descent/descent/internal/solver/sdca"
	"github.com/descent/descent/internal/testkit/methodtest"
	"github.com/descent/descent/internal/testkit/naive"
)

func TestProvesTheOptimumAndResumes(t *testing.T) {
	withNoRival := sdca.Starter(math.Inf(1))
	methodtest.ForEachKind(t, 0.3, 0, func(t *testing.T, p naive.Problem) { methodtest.Check(t, p, withNoRival) })
}
