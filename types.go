package descent

import "github.com/descent/descent/spec"

// These types are the parts of [Options]. Package spec describes them.
type (
	Task     = spec.Task
	Penalty  = spec.Penalty
	Errors   = spec.Errors
	Kernel   = spec.Kernel
	Progress = spec.Progress
	Solver   = spec.Solver
	GD       = spec.GD
	SGD      = spec.SGD
	ASGD     = spec.ASGD
	Sampling = spec.Sampling
	Split    = spec.Split
	Rule     = spec.Rule
)

// These are their values and defaults.
const (
	Classify         = spec.Classify
	Regress          = spec.Regress
	RBF              = spec.RBF
	Polynomial       = spec.Polynomial
	Linear           = spec.Linear
	Robust           = spec.Robust
	Classical        = spec.Classical
	NoErrors         = spec.NoErrors
	WithReplacement  = spec.WithReplacement
	Shuffled         = spec.Shuffled
	Once             = spec.Once
	DefaultTolerance = spec.DefaultTolerance
	DefaultFolds     = spec.DefaultFolds
	NoTime           = spec.NoTime
	BestRule         = spec.BestRule
	OneErrorRule     = spec.OneErrorRule
	PathLength       = spec.PathLength
)

// These types say how a model was fitted, how well it predicts, what it has learned, and what went wrong.
type (
	Fit            = spec.Fit
	Run            = spec.Run
	Tuning         = spec.Tuning
	Trial          = spec.Trial
	GammaTrial     = spec.GammaTrial
	Choice         = spec.Choice
	ExpansionTrial = spec.ExpansionTrial
	Calibration    = spec.Calibration
	SupportVectors = spec.SupportVectors
	Metrics        = spec.Metrics
	Baseline       = spec.Baseline
	ClassMetrics   = spec.ClassMetrics
	Effect         = spec.Effect
	Axis           = spec.Axis
	Estimate       = spec.Estimate
	OptionError    = spec.OptionError
)
