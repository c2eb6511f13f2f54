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

	"github.com/descent/descent"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/internal/testkit/testenv"
)

// glmnet rescales its factors to add up to the number of columns, which these already do.
func TestPenaltyFactorsAgreeWithGlmnet(t *testing.T) {
	rscript := testenv.Need(t, "DESCENT_RSCRIPT", "R's Rscript, with the package glmnet")
	data, file := threeTargets(t), filepath.Join(t.TempDir(), "m")
	for _, c := range [][4]string{{"level", "gaussian", "squared", "1"}, {"yes", "binomial", "logistic", "1"}, {"yes", "binomial", "logistic", "0"}, {"count", "poisson", "poisson", "1"}} {
		theirs := strings.Fields(string(run(t, rscript, "-e", fmt.Sprintf(`d <- read.csv("%s"); cat(as.vector(glmnet::glmnet(as.matrix(d[1:5]), d$%s, "%s", alpha = %s, lambda = 0.05,`+
			`penalty.factor = c(0, 2, 1, 0, 2), standardize = FALSE, thresh = 1e-14)$beta))`, data, c[0], c[1], c[3]))))
		others := slices.DeleteFunc([]string{"level", "yes", "count"}, func(name string) bool { return name == c[0] })
		run(t, "descent", "train", data, "-o", file, "--target", c[0], "--ignore", strings.Join(others, ","), "--loss", c[2], "--no-scale",
			map[string]string{"1": "--l1", "0": "--l2"}[c[3]], "0.05", "--penalty-factor", "a=0,b=2,d=0,e=2")
		m, err := descent.Load(file)
		if err != nil || !m.Fit().Converged {
			t.Fatalf("%v: it is not proven (%v)", c, err)
		}
		ours, _ := m.Coefficients(0)
		for j, cell := range theirs {
			if want, _ := strconv.ParseFloat(cell, 64); math.Abs(ours[j]-want) > 1e-5 || (want == 0) != (ours[j] == 0) || len(theirs) != 5 {
				t.Errorf("%v: we have %v, and glmnet %v", c, ours, theirs)
			}
		}
	}
}

func threeTargets(t *testing.T) (path string) {
	rng, table := rand.New(rand.NewPCG(2, 2)), "a,b,c,d,e,level,yes,count\n"
	for range 400 {
		x := naive.Normals(rng, 5)
		x[1] += x[0]
		p := 0.1*x[0] + 0.5*x[1] - 0.4*x[2] + 0.05*x[3]
		table += fmt.Sprintf("%v,%v,%v,%v,%v,%v,%v,%v\n", x[0], x[1], x[2], x[3], x[4], p+rng.NormFloat64(), p+2*rng.NormFloat64() > 0, distuv.Poisson{Lambda: math.Exp(p), Src: rng}.Rand())
	}
	return testenv.File(t, table)
}

// glmnet ends its path once the fit stops changing, so it has only the first of our penalties.
func TestPathsAgreeWithGlmnet(t *testing.T) {
	rscript, data := testenv.Need(t, "DESCENT_RSCRIPT", "R's Rscript, with the package glmnet"), threeTargets(t)
	for _, c := range [][4]string{{"level", "gaussian", "squared", "1"}, {"yes", "binomial", "logistic", "1"}, {"yes", "binomial", "logistic", "0.5"}, {"count", "poisson", "poisson", "1"}} {
		var theirs []float64
		for cell := range strings.FieldsSeq(string(run(t, rscript, "-e", fmt.Sprintf(`d <- read.csv("%s"); f <- glmnet::glmnet(as.matrix(d[1:5]), d$%s, "%s", alpha = %s,`+
			`standardize = FALSE, thresh = 1e-14); cat(rbind(f$lambda, f$a0, as.matrix(f$beta)))`, data, c[0], c[1], c[3])))) {
			x, _ := strconv.ParseFloat(cell, 64)
			theirs = append(theirs, x)
		}
		others := slices.DeleteFunc([]string{"level", "yes", "count"}, func(name string) bool { return name == c[0] })
		var ours struct {
			Path []struct {
				Lambda    float64
				Intercept []float64
				Weights   []map[string]float64
			}
		}
		out := run(t, "descent", "path", data, "--json", "--target", c[0], "--ignore", strings.Join(others, ","), "--loss", c[2], "--no-scale", "--l1-ratio", c[3], "--tol", "1e-10")
		if err := json.Unmarshal(out, &ours); err != nil || len(theirs) < 7*30 {
			t.Fatal(err, theirs)
		}
		for k, step := range ours.Path[:len(theirs)/7] {
			w := step.Weights[0]
			naive.CheckNear(t, fmt.Sprint(c, k), []float64{step.Lambda, step.Intercept[0], w["a"], w["b"], w["c"], w["d"], w["e"]}, theirs[7*k:][:7], 1e-4)
		}
	}
}
