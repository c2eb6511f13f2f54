package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/testkit/testenv"
)

var glmTargets = []string{"level", "lapsed", "count", "size", "total"}

// policyTable has a target for each family. The make f is rare.
func policyTable(rows int) string {
	random := rand.New(rand.NewPCG(17, 1))
	table := []byte("age,year,area,make,w,years,shift," + strings.Join(glmTargets, ",") + ",broker\n")
	for i := range rows {
		age, year, years, shift := 18+60*random.Float64(), 2015+random.IntN(10), 0.05+random.Float64(), random.NormFloat64()/2
		area, maker := max(random.IntN(3), random.IntN(3)), min(5, int(random.ExpFloat64()*1.1))
		score := 0.3*float64(area) - age/60 + 0.05*float64(year-2020) + 0.1*float64(maker)
		count := distuv.Poisson{Lambda: 2 * years * math.Exp(score), Src: random}.Rand()
		size := 900 * math.Exp(score+shift) * random.ExpFloat64()
		table = fmt.Appendf(table, "%.3f,%d,%c,%c,%.2f,%.3f,%.3f,%.5f,%d,%.0f,%.4f,%.4f,%d\n", age, year, 'p'+area, 'a'+maker, 0.5+2*random.Float64(), years, shift,
			score+shift+random.NormFloat64(), int(random.Float64()+1/(1+math.Exp(-score-shift))), count, size+0.01, count*size, i*i%83)
	}
	return string(table)
}

func TestUnpenalisedFitsAreThoseOfR(t *testing.T) {
	rscript := testenv.Need(t, "DESCENT_RSCRIPT", "R's Rscript, with the packages statmod and sandwich")
	const terms = " ~ age + year + area + make"
	cases := [][2]string{
		{"level", "level" + terms + ", gaussian"},
		{"level --weight w --offset shift --no-scale", "level" + terms + " + offset(shift), gaussian, weights = w"},
		{"level --no-intercept --ignore make", "level ~ 0 + age + year + area, gaussian"},
		{"lapsed", "lapsed" + terms + ", binomial"},
		{"lapsed --weight w --offset shift", "lapsed" + terms + " + offset(shift), binomial, weights = w"},
		{"count --exposure years", "count" + terms + " + offset(log(years)), poisson"},
		{"count --exposure years --offset shift --weight w", "count" + terms + " + offset(log(years) + shift), poisson, weights = w"},
		{"count --loss poisson --cross age,area --cross age,year", "count" + terms + " + age:area + age:year, poisson"},
		{"size --loss gamma --weight w --offset shift", "size" + terms + " + offset(shift), Gamma('log'), weights = w"},
		{"total --loss tweedie", "total" + terms + ", tweedie(1.5, 0)"},
		{"total --loss tweedie --power 1.8 --weight w --exposure years", "total" + terms + " + offset(log(years)), tweedie(1.8, 0), weights = w"},
	}
	for _, rows := range []int{600, 30_000} { // the smaller is fitted to full precision
		data := testenv.File(t, policyTable(rows))
		args := []string{"testdata/glm.R", data}
		for _, c := range cases {
			args = append(args, "fit("+c[1]+")")
		}
		out := run(t, rscript, args...)
		for k, c := range cases {
			theirs := slices.DeleteFunc(cells(t, out), func(row []string) bool { n, _ := strconv.ParseFloat(row[1], 64); return n != float64(k+1) })
			compareWithR(t, data, c[0], theirs)
		}
	}
}

func compareWithR(t *testing.T, data, flags string, theirs [][]string) {
	file, args := filepath.Join(t.TempDir(), "m"), strings.Fields("--l2 0 --target "+flags)
	for _, column := range append([]string{"w", "years", "shift"}, glmTargets...) {
		if !slices.Contains(args, column) {
			args = append(args, "--ignore", column)
		}
	}
	infer := func(more ...string) (ours model.Inference) {
		run(t, "descent", slices.Concat([]string{"train", data, "-o", file}, args, more)...)
		if json.Unmarshal(run(t, "descent", "inspect", file, "--json"), &ours) != nil || len(ours.Coefficients) != len(theirs) {
			t.Fatalf("%s: we have %+v, and R has %v", flags, ours, theirs)
		}
		return ours
	}
	ours, robust, clustered := infer("--ignore", "broker", "--errors", "classical"), infer("--ignore", "broker"), infer("--group", "broker")
	var measured map[string]any
	if err := json.Unmarshal(run(t, "descent", "eval", file, data, "--json"), &measured); err != nil {
		t.Fatal(err)
	}
	agrees := func(what string, got float64, cell string, slack float64) {
		if want, _ := strconv.ParseFloat(cell, 64); !(math.Abs(got-want) <= 1e-4*math.Abs(want)+slack) {
			t.Errorf("%s: %s is %v, but in R it is %v", flags, what, got, want)
		}
	}
	inR := strings.NewReplacer("=", "", "*", ":", "(intercept)", "(Intercept)")
	for k, c := range ours.Coefficients {
		at := slices.IndexFunc(theirs, func(row []string) bool { return row[0] == inR.Replace(c.Feature) })
		if at < 0 {
			t.Fatalf("%s: R has no %s", flags, c.Feature)
		}
		agrees("the weight of "+c.Feature, c.Weight, theirs[at][2], 1e-4*c.StandardError)
		agrees("the error of "+c.Feature, c.StandardError, theirs[at][3], 0)
		agrees("the robust error of "+c.Feature, robust.Coefficients[k].StandardError, theirs[at][7], 0)
		agrees("the clustered error of "+c.Feature, clustered.Coefficients[k].StandardError, theirs[at][8], 0)
		agrees("the p-value of "+c.Feature, c.PValue, theirs[at][4], 0.01*c.PValue)
	}
	for name, value := range measured {
		if strings.HasSuffix(name, "deviance") {
			agrees(name, value.(float64), theirs[0][5], 0)
			agrees("the baseline's "+name, measured["baseline"].(map[string]any)[name].(float64), theirs[0][6], 0)
		}
	}
}
