// Package descent fits linear models, and proves how close each fit is to the
// optimum. There is no learning rate and no number of epochs to choose.
//
// [Train] minimises
//
//	Σ sᵢ·ℓ(yᵢ, w·xᵢ + b) / Σ sᵢ  +  λ/2·‖w‖²  +  λ₁·‖w‖₁
//
// over weights w and an unpenalised intercept b, for rows xᵢ with labels yᵢ and
// weights sᵢ. It stops when a lower bound on the optimum, from the dual
// problem, shows that the objective is within [Options.Tolerance] of it.
//
// [Tune] chooses the penalty, and a [Learner] takes rows from a stream. A [Model]
// scores data sets, or single rows from many goroutines.
//
// Package datafile reads the rows from a file, a reader or records. Package dataset makes
// them from a matrix in memory, and package loss has the choices of ℓ. Package convex has the gradient
// methods for functions of the caller's own.
package descent
