package descent

import (
	"cmp"
	"sync"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/stream"
)

// A Learner fits a model to a stream: it uses each row once, in order, in memory
// that does not grow with their number. It has no certificate. Features and
// classes may first appear at any point. Its methods may be called at the same time.
type Learner struct {
	mutex sync.Mutex
	inner *stream.Learner
}

var (
	// ErrSorted says that a stream came in order of its labels.
	ErrSorted = errSorted
	// ErrForgotten says that a stream's later rows undid what its earlier ones taught.
	ErrForgotten = errForgotten
)

var errSorted, errForgotten = stream.ErrSorted, stream.ErrForgotten

// NewLearner returns a learner. By default it has no penalty. If opts.Start is a model from another learner, it goes on
// exactly where that one was. If it is from a batch fit, it goes on as if it had learned that fit's rows.
func NewLearner(opts Options) (*Learner, error) {
	o := opts.resolved()
	if err := o.CheckFor(fitting.Stream); err != nil {
		return nil, err
	}
	inner, err := stream.New(o.Options, o.Initial)
	if err != nil {
		return nil, err
	}
	return &Learner{inner: inner}, nil
}

// Learn scores and then learns some rows from datafile.Stream or a dataset.Stream. Unless
// the options say that the labels are classes, the first dataset.FirstRows decide the task.
func (l *Learner) Learn(rows *dataset.Dataset) error {
	set, err := block.Open(rows)
	if err != nil {
		return err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.inner.Learn(set)
}

// CheckOrder returns an error that wraps ErrForgotten if the model is much worse on a sample
// of this learner's rows than it was when they came. The model then suits only the latest
// rows, and the progressive loss flatters it. Random order and mild drift pass. If the options
// named the classes, rows that were sorted by class give ErrSorted here, and not from Model.
func (l *Learner) CheckOrder() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return cmp.Or(l.inner.CheckSorted(), l.inner.CheckOrder())
}

// Progress returns the number of rows that this learner has had, and their progressive loss: the mean
// of each one's loss before it was learned. That is NaN until some have been.
func (l *Learner) Progress() (rows int, progressiveLoss float64) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.inner.Progress()
}

// Settled reports whether a model of the rows so far is worth keeping before the
// stream ends: the task is known, and any classes have mixed.
func (l *Learner) Settled() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.inner.Settled()
}

// Model returns the model of the rows so far, and the learner can go on. There is
// none while they have only one class, or look sorted by class.
func (l *Learner) Model() (*Model, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return wrap(l.inner.Model())
}
