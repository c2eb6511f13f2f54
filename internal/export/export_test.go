package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
)

// tableModel predicts 1 + 3·(x − 40)/10 + 2·[x is missing], beside some other columns.
func tableModel(t *testing.T, others ...feature.Column) *model.Model {
	t.Helper()
	columns := append([]feature.Column{
		{Name: "y", Kind: feature.Number},
		{Name: "x", Kind: feature.Number, Mean: 40, Centre: 40, Scale: 10, Flagged: true},
	}, others...)
	coding := feature.Coding{Table: &feature.Table{Weight: -1, Columns: columns}}
	if err := coding.Restore(); err != nil {
		t.Fatal(err)
	}
	return &model.Model{Schema: feature.NewSchema([]uint32{0, 1}, coding), Loss: loss.Squared{}, Weights: []float64{3, 2, 1}}
}

func TestJSONIsInTheFilesUnits(t *testing.T) {
	var out bytes.Buffer
	var got struct {
		Intercept []float64
		Weights   []map[string]float64
	}
	if err := errors.Join(JSON(&out, tableModel(t)), json.Unmarshal(out.Bytes(), &got)); err != nil {
		t.Fatal(err)
	}
	// A missing x scores 3, which is 14 above the intercept.
	if want := map[string]float64{"x": 0.3, "x=(missing)": 14}; got.Intercept[0] != -11 || !maps.Equal(got.Weights[0], want) {
		t.Errorf("got %+v, want -11 and %v", got, want)
	}
}

func TestLIBLINEARListsEveryIndex(t *testing.T) {
	m := &model.Model{Schema: feature.NewSchema([]uint32{3, 1}, feature.Coding{}), Loss: loss.Squared{}, Weights: []float64{0.5, -2, 7}}
	m.Fit.HasIntercept = true
	var out bytes.Buffer
	const want = "solver_type L2R_L2LOSS_SVR\nnr_class 2\nnr_feature 3\nbias 1\nw\n-2 \n0 \n0.5 \n7 \n"
	if err := LIBLINEAR(&out, m); err != nil || out.String() != want {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestONNXRefusesAColumnByNameAndWritesNothing(t *testing.T) {
	var out bytes.Buffer
	err := ONNX(&out, tableModel(t, feature.Column{Name: "day", Kind: feature.Date, Scale: 1}))
	if err == nil || !strings.Contains(option.Translate(err, option.Flag), `the date column "day"; train with --ignore day`) || out.Len() > 0 {
		t.Errorf("got %v and %d bytes", err, out.Len())
	}
}

func TestTextNeverBecomesAFormula(t *testing.T) {
	for cell, want := range map[string]string{"=1+1": "'=1+1", "@x": "'@x", "-inf": "'-inf", "-1.5": "-1.5", "a=b": "a=b"} {
		if got := asText(cell); got != want {
			t.Errorf("%q is written as %q, want %q", cell, got, want)
		}
	}
}
