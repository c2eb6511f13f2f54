package descent_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/loss"
)

func succeed[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func reloaded(t *testing.T, m *descent.Model) *descent.Model {
	t.Helper()
	var file bytes.Buffer
	if err := m.Write(&file); err != nil {
		t.Fatal(err)
	}
	return succeed(descent.Read(&file))
}

func expectSameScores(t *testing.T, got, want []descent.Prediction, within float64) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("%d predictions for %d rows", len(got), len(want))
	}
	for i := range want {
		if math.Abs(got[i].Scores[0]-want[i].Scores[0]) > within {
			t.Fatalf("row %d scores %v, want %v", i, got[i].Scores, want[i].Scores)
		}
	}
}

// The reference is gonum's least squares, by QR. Column 1 is a clock, which float32 cannot
// hold, and the last column is all zeros.
func TestCoefficientsOfAMatrixAreThoseOfLeastSquares(t *testing.T) {
	const rows, clock = 300, 1.7e9
	random := rand.New(rand.NewPCG(3, 4))
	x, design := dataset.Dense[float64]{Rows: rows, Columns: 4}, mat.NewDense(rows, 4, nil)
	var y []float64
	for i := range rows {
		a, seconds, b := random.NormFloat64(), float64(random.IntN(50)), random.NormFloat64()
		x.Values = append(x.Values, a, clock+seconds, b, 0)
		design.SetRow(i, []float64{a, seconds, b, 1})
		y = append(y, 2*a+0.1*seconds-b+random.NormFloat64())
	}
	var want mat.VecDense
	if err := want.SolveVec(design, mat.NewVecDense(rows, y)); err != nil {
		t.Fatal(err)
	}
	m := train(t, succeed(dataset.FromMatrix(x, dataset.Options{Labels: y})), descent.Options{Penalty: descent.L2(0), Tolerance: 1e-10})
	for _, m := range []*descent.Model{m, reloaded(t, m)} {
		got := succeed(m.Coefficients(0))
		if len(got) != 4 || got[3] != 0 {
			t.Fatalf("the coefficients are %v", got)
		}
		for j := range 3 {
			expectNear(t, fmt.Sprint("column ", j), got[j], want.AtVec(j), 1e-6)
		}
	}
	if _, err := m.Coefficients(1); err == nil {
		t.Error("a regression has a second score")
	}
	if _, err := m.Evaluate(succeed(dataset.FromMatrix(x, dataset.Options{Schema: m.Schema()}))); err == nil {
		t.Error("rows with no labels were measured")
	}
}

func TestAStoredL1ModelScoresItsTrainingData(t *testing.T) {
	for path, target := range map[string]string{"examples/heart_scale": "", "examples/penguins.csv": "species"} {
		data := readFile(t, path, datafile.Options{Target: target})
		m := train(t, data, descent.Options{Penalty: descent.L1(0.1)})
		if !slices.Contains(succeed(m.Coefficients(0)), 0) {
			t.Fatal("no weight is 0")
		}
		expectSameScores(t, predict(t, reloaded(t, m), data), predict(t, m, data), 1e-6)
	}
}

func TestNoInterceptNeedsNoWordToTheReader(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	table := "a,ones,city,b,y\n"
	for i := range 200 {
		a, b, city := 5+random.NormFloat64(), fmt.Sprint(random.IntN(4)), i%3
		if i%17 == 0 {
			b = ""
		}
		table += fmt.Sprintf("%.3f,2,city %d,%s,%.3f\n", a, city, b, 3+a*float64(city)+random.NormFloat64())
	}
	opts := descent.Options{NoIntercept: true, Tolerance: 1e-12}
	for _, read := range []datafile.Options{{}, {NoScale: true}, {HashBits: 8}, {Cross: [][2]string{{"a", "city"}, {"b", "b"}}}} {
		data := readText(t, table, read)
		got := train(t, data, opts)
		read.Uncentred = true
		told := readText(t, table, read)
		want := train(t, told, opts)
		weights := maps.Collect(got.Weights(0))
		for name, w := range want.Weights(0) {
			expectNear(t, name, weights[name], w, 1e-4)
		}
		if weights["ones"] == 0 || got.Intercepts()[0] != 0 {
			t.Errorf("%+v: weights %v, intercept %v", read, weights, got.Intercepts())
		}
		expectSameScores(t, predict(t, got, data), predict(t, want, told), 1e-4)
		expectSameScores(t, predictText(t, reloaded(t, got), table), predict(t, want, told), 1e-4)
	}
}

func TestTaskAloneKeepsLabelsApartThatAreOneNumber(t *testing.T) {
	for _, content := range []string{
		"x,y\n" + strings.Repeat("a,3.1\nb,3.10\nc,3.2\nd,3.9\n", 10),
		strings.Repeat("3.1 1:1\n3.10 2:1\n3.2 3:1\n3.9 4:1\n", 10),
		strings.Repeat("3.1 |n a\n3.10 |n b\n3.2 |n c\n3.9 |n d\n", 10),
	} {
		data := readText(t, content, datafile.Options{})
		if classes := train(t, data, descent.Options{}).Classes(); classes != nil {
			t.Errorf("with no task, the classes are %v", classes)
		}
		half := data.Subset(func(row int) bool { return row >= 20 })
		m := train(t, half, descent.Options{Task: descent.Classify})
		if !slices.Equal(m.Classes(), []string{"3.1", "3.10", "3.2", "3.9"}) {
			t.Fatalf("the classes are %v", m.Classes())
		}
		for _, rows := range []*dataset.Dataset{
			data, readText(t, content, datafile.Options{Schema: data.Schema()}), readText(t, content, datafile.Options{Schema: reloaded(t, m).Schema()}),
		} {
			expectNear(t, "accuracy", evaluate(t, m, rows)["accuracy"], 1, 0)
		}
	}
}

func TestALearnerTakesBatchesFromMemory(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	x, classes := dataset.Dense[float32]{Rows: 100, Columns: 4, Values: make([]float32, 400)}, make([]string, 100)
	refill := func() {
		for i := range classes {
			row := x.Values[4*i:][:4]
			row[0], row[1], row[2] = float32(random.NormFloat64()), float32(random.NormFloat64()), float32(random.NormFloat64())
			classes[i] = map[bool]string{true: "up", false: "down"}[row[0] > row[2]]
		}
	}
	learn := func(start *descent.Model) *descent.Model {
		learner := succeed(descent.NewLearner(descent.Options{Start: start}))
		opts := dataset.Options{Classes: classes}
		if start != nil {
			opts.Schema = start.Schema()
		}
		var stream dataset.Stream
		for range 20 {
			refill()
			if err := learner.Learn(succeed(stream.Batch(x, opts))); err != nil {
				t.Fatal(err)
			}
		}
		return reloaded(t, succeed(learner.Model()))
	}
	m := learn(learn(nil))
	refill()
	accuracy := evaluate(t, m, succeed(dataset.FromMatrix(x, dataset.Options{Classes: classes, Schema: m.Schema()})))["accuracy"]
	w := succeed(m.Coefficients(0))
	if m.Fit().Rows != 4000 || accuracy < 0.95 || len(w) != 4 || w[0] < 1 || w[2] > -1 || w[3] != 0 {
		t.Errorf("%d rows, accuracy %v on new ones, coefficients %v", m.Fit().Rows, accuracy, w)
	}
}

func TestARecordSaysWhatTrainingNeverSaw(t *testing.T) {
	m := train(t, readText(t, "x,city,y\n1,Oslo,a\n2,Rome,b\n3,Oslo,a\n4,Rome,b\n", datafile.Options{}), descent.Options{})
	var p descent.Prediction
	for _, c := range []struct {
		city   string
		unseen []string
	}{{"Lima", []string{"city"}}, {"Oslo", nil}} {
		record := map[string]string{"x": "2", "city": c.city}
		if err := m.PredictRecord(&p, record); err != nil || !slices.Equal(p.Unseen, c.unseen) {
			t.Errorf("%s: %v, %v", c.city, p.Unseen, err)
		}
		// The race detector makes a sync.Pool drop items at random, so the best call counts.
		fewest := math.Inf(1)
		for range 20 {
			fewest = min(fewest, testing.AllocsPerRun(1, func() { _ = m.PredictRecord(&p, record) }))
		}
		expectNear(t, "allocations", fewest, 0, 0)
	}
}

func TestAbsentDataIsAnError(t *testing.T) {
	closed := readText(t, "1 1:1\n-1 2:1\n", datafile.Options{})
	m := train(t, closed, descent.Options{Loss: loss.Hinge{}})
	if err := closed.Close(); err != nil {
		t.Fatal(err)
	}
	for _, data := range []*dataset.Dataset{nil, {}, closed} {
		_, _, trained := descent.Train(t.Context(), data, descent.Options{})
		_, _, tuned := descent.Tune(t.Context(), data, descent.Options{}, descent.Search{})
		_, predicted := m.Predict(data)
		_, measured := m.Evaluate(data)
		_, margins := m.Margins(data)
		learned := succeed(descent.NewLearner(descent.Options{})).Learn(data)
		if errs := []error{trained, tuned, predicted, measured, margins, learned}; slices.Contains(errs, nil) {
			t.Errorf("got %v", errs)
		}
	}
}

func TestAModelExportsItself(t *testing.T) {
	m := train(t, readText(t, "1 1:1\n-1 2:1\n", datafile.Options{}), descent.Options{})
	for want, export := range map[string]func(io.Writer) error{"MatMul": m.ExportONNX, `"intercept"`: m.ExportJSON, "nr_feature 2": m.ExportLIBLINEAR} {
		var file strings.Builder
		if err := export(&file); err != nil || !strings.Contains(file.String(), want) {
			t.Errorf("no %s in %q: %v", want, file.String(), err)
		}
	}
}

// Here y is 2·x, plus 1 in Oslo and 5 in Rome.
func TestATablesCoefficientsHaveNames(t *testing.T) {
	data := readText(t, "city,x,y\nOslo,10,21\nRome,20,45\nOslo,30,61\nRome,5,15\n", datafile.Options{})
	m := train(t, data, descent.Options{Task: descent.Regress, NoIntercept: true, Penalty: descent.L2(0)})
	if names := succeed(m.FeatureNames()); !slices.Equal(names, []string{"city=Oslo", "city=Rome", "x"}) {
		t.Fatal(names)
	}
	for j, want := range []float64{1, 5, 2} {
		expectNear(t, fmt.Sprint("coefficient ", j), succeed(m.Coefficients(0))[j], want, 1e-5)
	}
}
