package descent_test

import (
	"context"
	"fmt"
	"log"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/loss"
)

// Train on a file, and measure the model on rows that it has not seen.
func Example() {
	ctx := context.Background()
	data, err := datafile.Read(ctx, "examples/heart_scale", datafile.Options{})
	if err != nil {
		log.Fatal(err)
	}
	past := data.Subset(func(row int) bool { return row < 200 })
	later := data.Subset(func(row int) bool { return row >= 200 })

	model, fit, err := descent.Train(ctx, past, descent.Options{Loss: loss.Hinge{}})
	if err != nil {
		log.Fatal(err)
	}
	metrics, err := model.Evaluate(later)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("objective %.4f, and no model has under %.4f\n", fit.Objective, *fit.LowerBound)
	fmt.Printf("accuracy %.2f\n", metrics.Values["accuracy"])
	// Output:
	// objective 0.3442, and no model has under 0.3442
	// accuracy 0.84
}

// Train on rows in memory, and predict for new ones.
func ExampleModel_Predict() {
	var rows dataset.Builder
	for k, label := range []float64{0, 0, 1, 1} {
		if err := rows.Add(label, nil, []float64{100 + float64(k)}); err != nil {
			log.Fatal(err)
		}
	}
	model, _, err := descent.Train(context.Background(), rows.Dataset(), descent.Options{})
	if err != nil {
		log.Fatal(err)
	}

	fresh := dataset.Builder{Schema: model.Schema()}
	if err := fresh.Add(0, nil, []float64{101.5}); err != nil {
		log.Fatal(err)
	}
	predictions, err := model.Predict(fresh.Dataset())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", predictions[0].Probabilities)
	// Output: [0.500 0.500]
}

// A fit ends soon after its context does.
func ExampleTrain_cancel() {
	data, err := datafile.Read(context.Background(), "examples/heart_scale", datafile.Options{})
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	_, _, err = descent.Train(ctx, data, descent.Options{Progress: func(descent.Progress) { cancel() }})
	fmt.Println(err)
	// Output: context canceled
}
