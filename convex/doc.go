// Package convex minimises any convex function f by gradient descent or
// stochastic gradient descent, exactly as the theory states them, and says what
// the theory guarantees of the result.
//
// Each method starts at w₁ and, for t = 1…T, sets
//
//	w_{t+1} = Project(w_t − η_t·v_t).
//
// They differ in v_t: a subgradient of f at w_t for [GD], any random vector with
// that expectation for [SGD], the mean over some terms of a sum for [MiniBatch],
// and the gradient on a fresh sample for [OnePass]. [Options] choose the rest,
// and its parts combine freely.
//
// The reference is Shalev-Shwartz and Ben-David, Understanding Machine Learning
// (2014), chapter 14. Norms are Euclidean.
package convex
