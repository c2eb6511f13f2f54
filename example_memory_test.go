package descent_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
)

// Fit least squares to a matrix, in which y = 1 + 2·x₀ − 3·x₁.
func Example_matrix() {
	x := dataset.Dense[float64]{Rows: 4, Columns: 2, Values: []float64{
		0, 0,
		1, 0,
		0, 1,
		2, 1,
	}}
	data, err := dataset.FromMatrix(x, dataset.Options{Labels: []float64{1, 3, -2, 2}})
	if err != nil {
		log.Fatal(err)
	}
	model, _, err := descent.Train(context.Background(), data, descent.Options{Task: descent.Regress, Penalty: descent.L2(0)})
	if err != nil {
		log.Fatal(err)
	}
	coefficients, err := model.Coefficients(0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f %.2f\n", model.Intercepts(), coefficients)
	// Output: [1.00] [2.00 -3.00]
}

// Classify the rows of a sparse matrix.
func Example_sparseMatrix() {
	x := dataset.CSR[float32, int32]{
		Columns:   1000,
		RowStarts: []int32{0, 2, 3, 5},
		Indices:   []int32{7, 500, 999, 7, 12},
		Values:    []float32{1, 1, 3, 2, 1},
	}
	data, err := dataset.FromMatrix(x, dataset.Options{Classes: []string{"spam", "ham", "spam"}})
	if err != nil {
		log.Fatal(err)
	}
	model, _, err := descent.Train(context.Background(), data, descent.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var p descent.Prediction
	if err := model.PredictSparse(&p, []uint32{999 + 1}, []float64{3}); err != nil { // column j has index j+1
		log.Fatal(err)
	}
	fmt.Println(p.Class)
	// Output: ham
}

// Train on a table in memory, and score a record with a new category.
func Example_records() {
	data, err := datafile.FromRecords(context.Background(), []string{"city", "rent", "taken"}, [][]string{
		{"Oslo", "$900", "yes"},
		{"Rome", "$1,100.50", "yes"},
		{"Oslo", "$2,400", "no"},
		{"Rome", "$2,050", "no"},
	}, datafile.Options{Target: "taken"})
	if err != nil {
		log.Fatal(err)
	}
	model, _, err := descent.Train(context.Background(), data, descent.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var p descent.Prediction
	if err := model.PredictRecord(&p, map[string]string{"city": "Lima", "rent": "$800"}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Class, p.Unseen)
	// Output: yes [city]
}

// Read any io.Reader, such as the body of a request.
func Example_reader() {
	body := strings.NewReader("hours,y\n1,fail\n2,fail\n8,pass\n9,pass\n")
	data, err := datafile.ReadFrom(context.Background(), body, datafile.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer data.Close()
	fmt.Println(data.Rows(), "rows")
	// Output: 4 rows
}

// Learn from batches in memory, each row once.
func ExampleLearner_memory() {
	learner, err := descent.NewLearner(descent.Options{Task: descent.Classify})
	if err != nil {
		log.Fatal(err)
	}
	var stream dataset.Stream
	for range 50 {
		x := dataset.Dense[float32]{Rows: 2, Columns: 2, Values: []float32{1, 0, 0, 1}}
		batch, err := stream.Batch(x, dataset.Options{Classes: []string{"left", "right"}})
		if err != nil {
			log.Fatal(err)
		}
		if err := learner.Learn(batch); err != nil {
			log.Fatal(err)
		}
	}
	model, err := learner.Model()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Fit().Rows, model.Classes())
	// Output: 100 [left right]
}
