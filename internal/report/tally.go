package report

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/metrics"
)

// A Tally gathers, in bounded memory, what the pictures of some data need.
type Tally struct {
	model   *model.Model
	classOf map[string]int

	rankings []metrics.Ranking // of the positive class, or of the first few against the rest
	bins     [10]struct{ weight, claimed, right float64 }
	counts   map[[2]int]float64 // by actual and predicted class

	rows   int
	random *rand.Rand
	sample []point // predictions and residuals
}

// NewTally returns the tally of no rows.
func NewTally(m *model.Model) *Tally {
	t := &Tally{model: m, classOf: map[string]int{}, counts: map[[2]int]float64{}, random: rand.New(rand.NewPCG(1, 1))}
	for class, name := range m.Classes() {
		t.classOf[name] = class
	}
	t.rankings = make([]metrics.Ranking, min(m.Scores(), colours))
	return t
}

// Add takes in some labelled rows.
func (t *Tally) Add(data *block.Set) error {
	scored, err := t.model.Score(data)
	if err != nil {
		return err
	}
	k, p := t.model.Scores(), make([]float64, len(t.classOf))
	for b, scores := range scored {
		for i, label := range b.Label {
			if t.model.Classes() == nil {
				t.addNumber(label, t.model.Value(scores[i]))
			} else if class, known := t.classOf[data.LabelName(label)]; known {
				t.addClass(class, b.WeightOf(i), scores[i*k:][:k], p)
			}
		}
	}
	return nil
}

// addNumber keeps a uniform sample of the rows.
func (t *Tally) addNumber(target, prediction float64) {
	const size = 3000
	if t.rows++; len(t.sample) < size {
		t.sample = append(t.sample, point{prediction, target - prediction})
	} else if at := t.random.IntN(t.rows); at < size {
		t.sample[at] = point{prediction, target - prediction}
	}
}

func (t *Tally) addClass(class int, weight float64, scores, p []float64) {
	guess, first := t.model.Class(scores), len(p)-len(scores) // the first class that has a score
	t.counts[[2]int{class, guess}] += weight
	if t.model.HasProbabilities() {
		t.model.Probabilities(p, scores)
		judged := max(guess, first)
		bin := &t.bins[min(len(t.bins)-1, int(p[judged]*float64(len(t.bins))))]
		if bin.weight, bin.claimed = bin.weight+weight, bin.claimed+weight*p[judged]; class == judged {
			bin.right += weight
		}
		if len(scores) > 1 { // a softmax's scores mean nothing one by one
			scores = p
		}
	}
	for score := range t.rankings {
		t.rankings[score].Add(scores[score], class == first+score, weight)
	}
}

func (t *Tally) charts() []*chart {
	if t.model.Classes() == nil {
		return t.residuals()
	}
	roc := newChart("ROC", "false positive rate", "true positive rate", unit, unit)
	recall := newChart("Precision and recall", "recall", "precision", unit, unit)
	roc.line("guide", "", point{0, 0}, point{1, 1})
	roc.Caption, recall.Caption = "Each point is a threshold. The dashed line is chance.", "Each point is a threshold."
	for score := range t.rankings {
		name, rates, precisions := "", []point{{0, 0}}, []point(nil)
		if len(t.rankings) > 1 {
			name = t.model.Classes()[score]
		}
		for _, cut := range t.rankings[score].Cuts(400) {
			rates, precisions = append(rates, point{cut.FalseRate, cut.Recall}), append(precisions, point{cut.Recall, cut.Precision})
		}
		if precisions != nil {
			roc.line("line "+colour(score), name, rates...)
			recall.line("line "+colour(score), name, precisions...)
		}
	}
	if !t.model.HasProbabilities() {
		return []*chart{roc, recall}
	}
	return []*chart{roc, recall, t.calibration()}
}

func (t *Tally) calibration() *chart {
	c := newChart("Calibration", "probability given", "share that were so", unit, unit)
	if c.Caption = "Rows grouped by the probability of the positive class."; t.model.Scores() > 1 {
		c.Caption = "Rows grouped by the probability of the predicted class."
	}
	c.Caption += " Honest probabilities lie on the dashed line."
	var points []point
	for _, bin := range t.bins {
		if bin.weight > 0 {
			points = append(points, point{bin.claimed / bin.weight, bin.right / bin.weight})
		}
	}
	c.line("guide", "", point{0, 0}, point{1, 1})
	c.line("line c0", "", points...)
	c.dots("dot c0", points...)
	return c
}

func (t *Tally) residuals() []*chart {
	x, y := spanning(false, column(t.sample, 0)...), spanning(false, append(column(t.sample, 1), 0)...)
	scatter := newChart("Residuals", "prediction", "target − prediction", x, y)
	scatter.Caption = fmt.Sprintf("%s of %s. A shape here is something that the model misses.", text.Count(len(t.sample)), text.Plural(t.rows, "row"))
	scatter.dots("speck c0", t.sample...)
	scatter.line("guide", "", point{x.low, 0}, point{x.high, 0})

	const bins = 50
	shares, width := make([]float64, bins), (y.high-y.low)/bins
	for _, p := range t.sample {
		if bin := (p[1] - y.low) / width; bin >= 0 && bin < bins {
			shares[int(bin)] += 1 / float64(len(t.sample))
		}
	}
	outline := []point{{y.low, 0}}
	for bin, share := range shares {
		outline = append(outline, point{y.low + float64(bin)*width, share}, point{y.low + float64(bin+1)*width, share})
	}
	histogram := newChart("Sizes of the residuals", "target − prediction", "share of rows", y, axis{0, max(1e-9, 1.05*slices.Max(shares)), false})
	histogram.line("area c0", "", append(outline, point{y.high, 0})...)
	return []*chart{scatter, histogram}
}

// A confusion has a row for each actual class, and a column for each predicted one.
type confusion struct {
	Classes []string
	Rows    [][]shade
	LeftOut int
}

type shade struct {
	Count   string
	Percent int // of its row
}

func (t *Tally) confusion() *confusion {
	const most = 20
	totals := make([]float64, len(t.classOf))
	if len(totals) == 0 {
		return nil
	}
	shown := make([]int, len(totals))
	for actual := range totals {
		for guess := range totals {
			shown[actual], totals[actual] = actual, totals[actual]+t.counts[[2]int{actual, guess}]
		}
	}
	slices.SortStableFunc(shown, func(a, b int) int { return cmp.Compare(totals[b], totals[a]) })
	shown = slices.Sorted(slices.Values(shown[:min(most, len(shown))]))
	c := &confusion{LeftOut: len(totals) - len(shown)}
	for _, actual := range shown {
		var row []shade
		for _, guess := range shown {
			n := t.counts[[2]int{actual, guess}]
			if row = append(row, shade{fmt.Sprintf("%.4g", n), int(100 * n / max(totals[actual], 1e-300))}); n == math.Trunc(n) && n < 1e15 {
				row[len(row)-1].Count = text.Count(int(n))
			}
		}
		c.Classes, c.Rows = append(c.Classes, t.model.Classes()[actual]), append(c.Rows, row)
	}
	return c
}
