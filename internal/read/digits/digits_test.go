package digits

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/descent/descent/internal/read/lines"
)

func TestDecimalAgreesWithStrconv(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		token := strconv.FormatFloat(1000*rng.NormFloat64(), "fe"[rng.IntN(2)], rng.IntN(10), 64)
		want, _ := strconv.ParseFloat(token, 64)
		got, _, end := Decimal([]byte(":"+token+strings.Repeat(" ", lines.Slack)), 1)
		if got != want || int(end) != 1+len(token) {
			t.Fatalf("%s is read as %v, up to %d", token, got, end)
		}
	}
}

func TestAnyRefusesGoSyntax(t *testing.T) {
	for _, token := range []string{"0x1p3", "1_000", ""} {
		if x, err := Any([]byte(token)); err == nil {
			t.Errorf("%q is read as %v", token, x)
		}
	}
}
