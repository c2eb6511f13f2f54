package descent

import "github.com/descent/descent/internal/model"

// A Fit says what problem a model was fitted to, and how well: above all its
// Objective, the LowerBound on the optimum, and whether it Converged.
type Fit = model.Fit

// A Trial is a penalty, with the metric's mean and standard error on held-out rows.
type Trial = model.Trial
