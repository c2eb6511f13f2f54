package naive

import (
	"flag"
	"math/rand/v2"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/loss"
)

var trials = flag.Int("trials", 200, "how many seeded problems each property is tried on")

// ForEachSeed tries a property on the usual number of seeds.
func ForEachSeed(t *testing.T, property func(t *testing.T, rng *rand.Rand)) {
	ForSomeSeeds(t, 1, property)
}

// ForSomeSeeds tries a slow property on one in a given number of them.
func ForSomeSeeds(t *testing.T, oneIn int, property func(t *testing.T, rng *rand.Rand)) {
	for seed := range *trials / oneIn {
		t.Run(strconv.Itoa(seed), func(t *testing.T) { property(t, rand.New(rand.NewPCG(uint64(seed), 7))) })
	}
}

// Pick returns one of some choices.
func Pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// A Kind is a loss, and for the softmax a number of classes.
type Kind struct {
	Loss    loss.Loss
	Classes int
}

func (k Kind) String() string {
	if k.Classes > 0 {
		return "softmax"
	}
	return k.Loss.Name()
}

// Random is the package's Random, for this kind.
func (k Kind) Random(rng *rand.Rand, s Shape) Problem {
	s.Loss, s.Classes = k.Loss, k.Classes
	return Random(rng, s)
}

// Softmax is the kind with three classes.
var Softmax = Kind{Loss: loss.Logistic{}, Classes: 3}

// Kinds returns the softmax and every loss of the product, so that a new one is tested once it is listed there.
func Kinds() []Kind {
	kinds := []Kind{Softmax}
	for _, l := range loss.All() {
		if parameter := l.Profile().Parameter; parameter != nil {
			// Both are unlike any default, and small enough to matter.
			l = parameter.With(0.3)
			if parameter.Check(0.3) != nil {
				l = parameter.With(1.3)
			}
		}
		kinds = append(kinds, Kind{Loss: l})
	}
	return kinds
}

// Small draws a problem with no penalty, of any kind, that Optimum can solve.
func Small(rng *rand.Rand, decades float64) Problem {
	return SmallOf(rng, Pick(rng, Kinds()...), decades)
}

// SmallOf is Small for a given kind.
func SmallOf(rng *rand.Rand, kind Kind, decades float64) Problem {
	s := Shape{
		Rows: 3 + rng.IntN(40), Features: 1 + rng.IntN(5), Density: Pick(rng, 0.2, 0.6, 1), Decades: decades,
		Binary: rng.IntN(5) == 0, Weighted: rng.IntN(2) == 0,
	}
	if kind.Classes > 0 {
		s.Features = min(s.Features, 2)
	}
	p := kind.Random(rng, s)
	p.Intercept = rng.IntN(2) == 0
	return p
}

// Restrict gives a problem of one score offsets, signs or both.
func (p *Problem) Restrict(rng *rand.Rand) {
	what := Pick(rng, "offsets", "signs", "both")
	if what != "signs" {
		p.Offset = Normals(rng, len(p.X))
		floats.AddConst(Pick(rng, 0., 4), p.Offset)
	}
	if what != "offsets" {
		among := Pick(rng, []int8{1}, []int8{-1, 0, 1})
		for range p.Features() {
			p.Signs = append(p.Signs, Pick(rng, among...))
		}
	}
}

// SmallRestricted is Small, with offsets or signs.
func SmallRestricted(rng *rand.Rand, decades float64) Problem {
	p := SmallOf(rng, Pick(rng, Kinds()[1:]...), decades)
	p.Restrict(rng)
	return p
}

// Medium returns one fixed problem of a given size, with an intercept.
func Medium(kind Kind, rows, features int, density, l2 float64) Problem {
	p := kind.Random(rand.New(rand.NewPCG(5, 5)), Shape{Rows: rows, Features: features, Density: density})
	p.L2, p.Intercept = l2, true
	return p
}
