package descent_test

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/testkit/naive"
	"github.com/descent/descent/loss"
)

func modelBytes(t *testing.T, data *dataset.Dataset, opts descent.Options) []byte {
	t.Helper()
	m, _, err := descent.Train(t.Context(), data, opts)
	var file bytes.Buffer
	if err == nil {
		err = m.Write(&file)
	}
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestAPointerToALossIsThatLoss(t *testing.T) {
	counts := random(1, naive.Shape{Rows: 60, Features: 3, Density: 1, Loss: loss.Gamma{}}).Dataset()
	classes := random(1, naive.Shape{Rows: 60, Features: 3, Density: 1, Loss: loss.Logistic{}, Classes: 3}).Dataset()
	for _, l := range append(loss.All(), loss.Quantile{Tau: 0.9}) {
		pointer := reflect.New(reflect.TypeOf(l))
		pointer.Elem().Set(reflect.ValueOf(l))
		data := counts
		if l.Traits().Classes {
			data = classes
		}
		if !bytes.Equal(modelBytes(t, data, descent.Options{Loss: pointer.Interface().(loss.Loss)}), modelBytes(t, data, descent.Options{Loss: l})) {
			t.Errorf("a pointer to %#v gives another model", l)
		}
	}
	if err := (descent.Options{Loss: &loss.Quantile{Tau: 2}}).Check(); !errors.Is(err, descent.ErrOptions) {
		t.Errorf("a quantile of 2 gives %v", err)
	}
}

func TestAPointerToASolverResumes(t *testing.T) {
	data := random(2, naive.Shape{Rows: 500, Features: 5, Density: 1, Loss: loss.Logistic{}}).Dataset()
	checkpoint := filepath.Join(t.TempDir(), "checkpoint")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stopping := descent.Options{Solver: &descent.SGD{}, Checkpoint: checkpoint, Progress: func(descent.Progress) { cancel() }}
	if _, _, err := descent.Train(ctx, data, stopping); !errors.Is(err, context.Canceled) {
		t.Fatalf("the first run ends with %v", err)
	}
	var epochs [2]int
	resumed := modelBytes(t, data, descent.Options{Solver: &descent.SGD{}, Checkpoint: checkpoint, Progress: func(descent.Progress) { epochs[0]++ }})
	unbroken := modelBytes(t, data, descent.Options{Solver: descent.SGD{}, Progress: func(descent.Progress) { epochs[1]++ }})
	if !bytes.Equal(resumed, unbroken) || epochs[0] >= epochs[1] {
		t.Errorf("the resumed run took %d epochs of %d, or gave other bytes", epochs[0], epochs[1])
	}
}

func TestNoDataIsAnError(t *testing.T) {
	_, _, errTrain := descent.Train(t.Context(), nil, descent.Options{})
	_, _, errTune := descent.Tune(t.Context(), nil, descent.Options{}, descent.Search{})
	_, errPlan := descent.PlanSteps(t.Context(), nil, descent.Options{}, 1, 0.1)
	learner, err := descent.NewLearner(descent.Options{})
	if err != nil || errTrain == nil || errTune == nil || errPlan == nil || learner.Learn(nil) == nil {
		t.Errorf("got %v, %v, %v and %v", err, errTrain, errTune, errPlan)
	}
}

// Through the origin, least squares has the slope Σxy/Σx².
func TestNoInterceptNeedsNothingOfTheReader(t *testing.T) {
	data := readText(t, "x,y\n"+strings.Repeat("1,2.5\n2,3.5\n3,7.5\n", 5), datafile.Options{Expand: []string{"none"}})
	opts := descent.Options{NoIntercept: true, Penalty: descent.L2(0)}
	m := train(t, data, opts)
	expectNear(t, "the slope", weight(m, "x"), 32./14, 1e-6)
	expectNear(t, "the prediction at 0", predictText(t, m, "x,y\n0,0\n")[0].Value, 0, 1e-9)
	for _, search := range []descent.Search{{}, {Validation: data}} {
		tuned, _ := tune(t, data, descent.Options{NoIntercept: true}, search)
		expectNear(t, "the tuned slope", weight(tuned, "x"), 32./14, 0.1)
	}
}

func TestTheTaskKeepsLabelsApart(t *testing.T) {
	data := rows(t, "3.1 1:1\n3.10 2:1\n3.2 3:1\n3.3 4:1\n3.1 1:1")
	if got, want := train(t, data, descent.Options{Task: descent.Classify}).Classes(), []string{"3.1", "3.10", "3.2", "3.3"}; !slices.Equal(got, want) {
		t.Errorf("the classes are %q, want %q", got, want)
	}
}

func TestErrorsNameOptionsAndNotFlags(t *testing.T) {
	_, _, err := descent.Train(t.Context(), readText(t, "x,y\n1,1\n2,2\n3,3\n", datafile.Options{}), descent.Options{})
	if err == nil || !strings.Contains(err.Error(), `Task: "classify"`) {
		t.Errorf("got %v", err)
	}
}
