package descent_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
)

// predictor answers a JSON object of cells. One model serves every request at once.
func predictor(model *descent.Model) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var record map[string]string
		var prediction descent.Prediction
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&record)
		if err == nil {
			err = model.PredictRecord(&prediction, record)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]string{"species": prediction.Class}) // the client may have left
	}
}

func ExampleModel_PredictRecord() {
	model, err := descent.Read(bytes.NewReader(penguinModelFile())) // as from go:embed or a bucket
	if err != nil {
		log.Fatal(err)
	}
	handler := predictor(model) // for http.Handle("POST /predict", handler)

	for _, body := range []string{
		`{"bill_length_mm": "47", "bill_depth_mm": "14.5", "flipper_length_mm": "217", "body_mass_g": ""}`,
		`{"bill_length_mm": "47", "bill_depth_mm": "14.5"}`,
	} {
		response := httptest.NewRecorder()
		handler(response, httptest.NewRequest(http.MethodPost, "/predict", strings.NewReader(body)))
		fmt.Print(response.Code, " ", response.Body)
	}
	// Output:
	// 200 {"species":"Gentoo"}
	// 400 the record lacks 2 columns that the model needs: flipper_length_mm, body_mass_g.
	// It has bill_depth_mm, bill_length_mm
}

func penguinModelFile() []byte {
	ctx := context.Background()
	data, err := datafile.Read(ctx, "examples/penguins.csv", datafile.Options{Target: "species", Ignore: []string{"island", "sex", "year"}})
	if err != nil {
		log.Fatal(err)
	}
	model, _, err := descent.Tune(ctx, data, descent.Options{}, descent.Search{})
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := model.Write(&file); err != nil {
		log.Fatal(err)
	}
	return file.Bytes()
}
