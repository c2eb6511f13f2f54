package stochastic

import (
	"iter"
	"math/rand/v2"
	"sync/atomic"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix"
)

// MiniBatches takes stochastic steps on sparse rows with one score, a few rows at a time
// and on several threads.
//
// Each thread owns a share of the features. In each round it publishes its part of the
// next mini-batch's products x·w, adds up all the parts of the last one's, works out those
// rows' steps just as the others do, and adds them to its own weights. So threads exchange
// one number a row, and a round's delay hides the time that this takes. A thread can play
// several shares, with the same result.
type MiniBatches struct {
	matrix *matrix.Matrix
	alpha  matrix.PerRow
	split  *split
	pool   parallel.SpinPool
	// parts has each share's parts of the products, for the last few rounds.
	parts   [roundsInFlight][]miniProducts
	players []*player
}

const (
	// A mini-batch of fewer rows gains nothing, and the products of more would need another cache line.
	SmallestMiniBatch, LargestMiniBatch = 4, 15
	// Stale steps diverge once their number times the rows' coupling nears 2, and begin to
	// cost epochs above this.
	mostInterference = 0.4
	// Below leastEntries an epoch is too quick to repay planning.
	leastEntries = 1 << 16
	// While a thread publishes one round, another may still be reading three before it.
	roundsInFlight = 4
)

// miniProducts are one share's parts of a mini-batch's products. They fill two cache lines,
// and the signal that they are ready travels with them.
type miniProducts struct {
	round atomic.Int64
	z     [LargestMiniBatch]float64
}

// Batching says how to take steps.
type Batching struct {
	// Rows is the size of a mini-batch.
	Rows int
	// Single says that the weights are float32s meanwhile.
	Single bool
}

// A Stepper works out steps. Each thread has its own, and all must come to the same results.
type Stepper interface {
	// Step replaces each row's x·w in z by the multiple of x to add to w. The rows' dual
	// values are in alpha, since their Alpha and Listed are for the leader alone to use.
	// The rows' entries that the thread owns are in own.
	Step(rows []Example, alpha, z []float64, own Segments)
	// Follower returns a copy that shares no state with the leader, and writes only to its own segments' weights.
	Follower() Stepper
}

// Segments are the entries of a mini-batch that one thread owns.
type Segments struct {
	player *player
	from   int
}

// AddTransposed adds the thread's part of Xᵀ·z to some weights.
func (s Segments) AddTransposed(w, z []float64) {
	for k := range s.player.segments {
		kernel.Doubles(w).Axpys(z, s.player.segments[k][s.from:][:len(z)])
	}
}

// A player is one thread's view of a batch.
type player struct {
	sampler *Sampler
	alpha   [BatchSize]float64
	// segments has the rows' segments in each share that the thread plays, from the first.
	segments [][BatchSize + kernel.LongestLookahead]kernel.Row
	first    int
	z        [LargestMiniBatch]float64
}

// PlanMiniBatches returns mini-batches whose examples point into a dual point, with the most
// rows that one can safely have. It returns nil if the rows do not suit them. A step moves its
// own row's score by a stiffness times the error in that score.
func PlanMiniBatches(m *matrix.Matrix, alpha matrix.PerRow, seed uint64, stiffness func(row Example) float64) (b *MiniBatches, rows int) {
	if m.Scores > 1 || m.Entries < leastEntries || !isSparse(m) {
		return nil, 0
	}
	size := mostInterference / coupling(m, rand.NewPCG(seed, 1), stiffness)
	if !(size >= 2*SmallestMiniBatch) {
		return nil, 0
	}
	b = &MiniBatches{matrix: m, alpha: alpha, split: splitFeatures(m)}
	for round := range b.parts {
		b.parts[round] = make([]miniProducts, b.split.shares)
	}
	b.players = make([]*player, b.split.shares)
	if b.isDelayed() {
		size /= 2
	}
	return b, int(min(size, LargestMiniBatch))
}

// Threads returns how many the mini-batches can keep busy.
func (b *MiniBatches) Threads() int { return b.split.shares }

// isDelayed reports whether a mini-batch's scores lack the last one's steps, as well as its own.
func (b *MiniBatches) isDelayed() bool { return b.split.shares > 1 }

// SuitsSingles reports whether steps stay well within the range of a float32, for a loss of some size.
func SuitsSingles(m *matrix.Matrix, loss float64) bool {
	const farthest = 1e12 // from 1
	isModerate := func(size float64) bool { return 1/farthest < size && size < farthest }
	return isModerate(m.MeanNorm) && isModerate(loss)
}

// Run takes a step on each row of an order. It leaves the intercept to the stepper.
func (b *MiniBatches) Run(o Order, seed uint64, how Batching, w []float64, leader Stepper) {
	m := b.matrix
	weights := make([]kernel.Weights, b.split.shares)
	b.split.eachShare(func(share int, vector []float64) {
		weights[share] = kernel.Doubles(vector)
		if how.Single {
			if share == 1 { // the first share leaves half of its vector free, and in huge pages
				vector = m.Scratch()[m.Size()/2:]
			}
			weights[share] = kernel.Singles(kernel.View[float32](kernel.Bytes(vector)))
		}
		for _, own := range b.split.spans[share] {
			weights[share].Load(w, own.from, own.to)
		}
	})
	defer b.split.eachShare(func(share int, _ []float64) {
		for _, own := range b.split.spans[share] {
			weights[share].Store(w, own.from, own.to)
		}
	})
	isCancelled := func() bool { return m.Err() != nil }
	b.pool.Run(b.split.shares, o.batches(), isCancelled, func(member *parallel.Member, batches iter.Seq[int]) {
		stepper := leader
		if member.Number > 0 { // the leader takes no step before this member publishes
			stepper = leader.Follower()
		}
		p := b.playerFor(member)
		for number := range batches {
			b.load(p, o, number, rand.NewPCG(seed, uint64(number)))
			b.play(p, member, how.Rows, weights[p.first:], stepper)
		}
	})
}

func (b *MiniBatches) firstShare(member, members int) int { return member * b.split.shares / members }

// playerFor deals a member its shares.
func (b *MiniBatches) playerFor(member *parallel.Member) *player {
	if b.players[member.Number] == nil {
		b.players[member.Number] = &player{sampler: NewSampler(b.matrix, b.alpha)}
	}
	p := b.players[member.Number]
	p.first = b.firstShare(member.Number, member.Size)
	played := b.firstShare(member.Number+1, member.Size) - p.first
	if played > cap(p.segments) {
		p.segments = make([][BatchSize + kernel.LongestLookahead]kernel.Row, played)
	}
	p.segments = p.segments[:played]
	return p
}

// load gathers one of an order's batches, and cuts its rows.
func (b *MiniBatches) load(p *player, o Order, number int, random *rand.PCG) {
	runs := p.sampler.load(o, number, random)
	batch, slots := p.sampler.batch, p.sampler.slots
	if b.split.shares == 1 {
		for slot := range batch {
			p.alpha[slot] = *batch[slot].Alpha
			p.segments[0][slot] = batch[slot].X
		}
		return
	}
	for _, r := range runs {
		from, to := r.span(o.lists)
		kernel.PrefetchSlice(b.split.cuts[r.part][from*(b.split.shares-1) : to*(b.split.shares-1)])
	}
	for _, r := range runs {
		for place := r.from; place < r.to; place++ {
			slot, i := slots[0], int(place)
			slots = slots[1:]
			row := &batch[slot]
			if o.lists != nil {
				i = int(*row.Listed)
			}
			p.alpha[slot] = *row.Alpha
			for k := range p.segments {
				p.segments[k][slot] = b.split.segment(row.X, int(r.part), i, p.first+k)
			}
		}
	}
}

// play goes through a batch in rounds of a given number of rows.
func (b *MiniBatches) play(p *player, member *parallel.Member, size int, w []kernel.Weights, stepper Stepper) {
	m, batch := b.matrix, p.sampler.batch
	ahead := kernel.LookaheadFor(m.Entries/m.Rows/b.split.shares, m.Features)

	publish := func(from int) (round int64) {
		round = member.NextRound()
		if member.Size > 1 {
			kernel.PrefetchSlice(b.parts[(round-1)%roundsInFlight])
		}
		parts := b.parts[round%roundsInFlight][p.first:]
		for k := range p.segments {
			w[k].Dots(parts[k].z[:min(size, len(batch)-from)], p.segments[k][from:], ahead)
		}
		if member.Size > 1 {
			parts[0].round.Store(round)
		}
		return round
	}
	step := func(from int, round int64) {
		to, parts := min(from+size, len(batch)), b.parts[round%roundsInFlight]
		for other := range member.Size {
			if other != member.Number {
				member.Await(&parts[b.firstShare(other, member.Size)].round, round)
			}
		}
		p.z = parts[0].z
		for share := 1; share < len(parts); share++ {
			for place, part := range parts[share].z[:to-from] {
				p.z[place] += part
			}
		}
		stepper.Step(batch[from:to], p.alpha[from:to], p.z[:to-from], Segments{p, from})
		for k := range p.segments {
			w[k].Axpys(p.z[:], p.segments[k][from:to])
		}
	}

	if !b.isDelayed() {
		for from := 0; from < len(batch); from += size {
			step(from, publish(from))
		}
		return
	}
	round := publish(0)
	for from := 0; from < len(batch); from += size {
		if from+size < len(batch) {
			publish(from + size)
		}
		step(from, round)
		round++
	}
}
