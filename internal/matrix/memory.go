package matrix

import (
	"math/rand/v2"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix/block"
)

// This file keeps a matrix within its data's cap on memory. Vectors of weights are
// used at random, so they must be on the heap. Numbers for each row go there while
// there is room, and then on disk.

// A Budget says what else has a claim on the memory.
type Budget struct {
	// Reserved is in bytes, besides the data.
	Reserved int64
	// Sharers is the number of problems being solved at once; 0 means 1.
	Sharers int
	// Lasting says that the dual point will be kept, so it goes where the rows are.
	Lasting bool
}

// Spare returns the bytes that a copy of the data may take on the heap.
func (s Source) Spare() int64 {
	free := s.Data.Home().Store.Room() - s.Budget.Reserved - s.Data.HeapBytes()
	return free / int64(2*max(1, s.Budget.Sharers))
}

// WithCopy returns the source with a changed copy of its data, of which each sharer has its own.
func (s Source) WithCopy(data *block.Set) Source {
	s.Budget.Reserved += s.Data.HeapBytes() + int64(max(0, s.Budget.Sharers-1))*data.HeapBytes()
	s.Data = data
	return s
}

const (
	// arraysAtOnce is the most arrays of numbers for each row that one loop uses.
	arraysAtOnce = 5
	// partsAtOnce is how many parts' arrays must fit among the pages that may be mapped.
	partsAtOnce = 8
	// reservedVectors is how many vectors of weights are set aside before rows get any room.
	// It is as many as any method keeps.
	reservedVectors = 16
	// A method keeps up to bytesPerRow, and bytesPerScore more for each score of a row.
	bytesPerRow, bytesPerScore = 96, 40
	// A matrix of Hessians is in proportion to the data if it has no more elements than
	// that has entries, or than this.
	alwaysInProportion = 1 << 24
)

type memory struct {
	store *spill.Store
	space *spill.Space
	// taken is what others have, and room what is left of this matrix's share.
	taken, room int64
	heapBytes   int64 // of the numbers for each row
	// paged is set if the rows or their numbers may be on disk.
	paged bool
	// roomy is set if the reserved vectors fit, and fitsHessians if Hessians do too.
	roomy, fitsHessians bool
	// needsHessian says that one comes before all else.
	needsHessian bool
}

// mostRowsInAPart matters with many classes, when a row has many numbers.
func (m *Matrix) mostRowsInAPart() int {
	const fewest = 8
	return int(max(fewest, m.source.Data.Home().Store.Allowance()/int64(partsAtOnce*arraysAtOnce*8*m.Scores)))
}

// vectorBytes returns the size of a given number of vectors, with the sums that a pass's threads have.
func (m *Matrix) vectorBytes(vectors int) int64 {
	return 8 * int64(m.Size()) * int64(vectors+m.Workers()-1)
}

func (m *Matrix) sharers() int64 { return int64(max(1, m.source.Budget.Sharers)) }

func (m *Matrix) shareMemory() {
	data := m.source.Data
	m.store = data.Home().Store
	m.taken = m.source.Budget.Reserved + data.HeapBytes()
	m.room = (m.store.Room()-m.taken)/m.sharers() - m.vectorBytes(reservedVectors)
	m.roomy = m.room >= 0

	hessians := m.hessianBytes(m.Features)
	m.fitsHessians = hessians <= m.room/2
	if m.needsHessian {
		hessians, m.fitsHessians = m.oneHessianBytes(), true
	}
	if m.CanHoldHessians() {
		m.room -= hessians
	}
	m.room -= m.room / 8 // for a sample of rows
	m.paged = m.paged || data.Home().OnDisk() || m.room < int64(m.Rows)*int64(bytesPerScore*m.Scores+bytesPerRow)
	if m.source.Budget.Lasting && data.Home().OnDisk() {
		m.room = 0
	}
	m.room -= m.heapBytes
	if m.paged && m.space == nil {
		m.space = m.store.NewSpace()
	}
}

// hessianBytes counts three matrices for each score (a Hessian, its factor and the next), and
// each thread's part of the next.
func (m *Matrix) hessianBytes(features int) int64 {
	const padding = 16
	return 8 * int64(features+padding) * int64(features+1) * int64(3*m.Scores+m.Threads)
}

// oneHessianBytes counts the threads' parts of one matrix, and the last.
func (m *Matrix) oneHessianBytes() int64 {
	return m.hessianBytes(m.Features) / int64(3*m.Scores+m.Threads) * int64(1+m.Threads)
}

// CanHoldHessians reports whether a matrix of all the features, for each score, fits in
// memory and is in proportion to the data.
func (m *Matrix) CanHoldHessians() bool { return m.fitsHessians && m.hessiansAreInProportion() }

func (m *Matrix) hessiansAreInProportion() bool {
	return m.Size()*m.Features <= max(alwaysInProportion, m.Entries)
}

// MakeRoomForHessian is for a method that would crawl without one. If only memory stands in its way, it sends the numbers for each row to
// disk, or returns an error with the cap that would do.
func (m *Matrix) MakeRoomForHessian() error {
	if m.fitsHessians || !m.hessiansAreInProportion() {
		return nil
	}
	if err := m.Afford(reservedVectors, m.oneHessianBytes()); err != nil {
		return err
	}
	m.needsHessian = true
	m.shareMemory()
	return nil
}

// HasRoomForHessians reports whether Hessians of a given number of features fit in memory.
func (m *Matrix) HasRoomForHessians(features int) bool {
	return m.hessianBytes(features) <= (m.store.Room()-m.taken)/m.sharers()/4
}

// Room returns the matrix's share of the cap on memory, in bytes.
func (m *Matrix) Room() int64 { return m.store.Room() / m.sharers() }

// CanCopy reports whether the heap has room for a copy of the rows, and for a method's numbers for each.
func (m *Matrix) CanCopy() bool {
	const bytesPerEntry = 8
	return !m.paged && bytesPerEntry*int64(m.Entries)+bytesPerRow*int64(m.Rows) <= m.room
}

// IsRoomy reports whether the vectors of every method fit in memory.
func (m *Matrix) IsRoomy() bool { return m.roomy }

// IsPaged reports whether rows may be on disk, where going from one to another at random is dear.
func (m *Matrix) IsPaged() bool { return m.paged }

// Afford returns an error, with the cap that would do, unless there is room for a given number of vectors of weights and a
// given number of bytes more.
func (m *Matrix) Afford(vectors int, bytes int64) error {
	needed := m.taken + m.sharers()*(m.vectorBytes(vectors)+bytes)
	data := 8 * int64(m.Entries+3*m.Rows)
	if needed > m.store.Room() && m.source.Data.Home().OnDisk() && data < 3*needed {
		needed += data // with the larger cap it might be read onto the heap
	}
	return m.store.Afford("the weights", needed)
}

// Close frees the disk that the numbers for each row may have. Dropping the matrix does too, in time.
func (m *Matrix) Close() { m.space.Free() }

// NewWeights returns a vector of zeros.
func (m *Matrix) NewWeights() []float64 {
	if !m.roomy { // huge pages would round each vector up
		return make([]float64, m.Size())
	}
	return kernel.Make[float64](m.Size())
}

// PerRow holds numbers for each row, part by part.
type PerRow [][]float64

// RowLists names some rows of each part, in order.
type RowLists [][]int32

// Count returns the number of rows named.
func (l RowLists) Count() (n int) {
	for _, rows := range l {
		n += len(rows)
	}
	return n
}

// NewPerRow returns k zeros for each row. They are valid as long as the matrix, or a Keeper from it, is reachable.
func (m *Matrix) NewPerRow(k int) PerRow { return MakePerRow[float64](m, k) }

// NewRowLists returns lists that name every row.
func (m *Matrix) NewRowLists() RowLists {
	lists := MakePerRow[int32](m, 1)
	m.Each(func(at int, _ *Part) {
		for i := range lists[at] {
			lists[at][i] = int32(i)
		}
	})
	return lists
}

// Stratified returns about a given number of the rows, or all: one at random from each stretch.
func (m *Matrix) Stratified(rows float64, random *rand.PCG) RowLists {
	lists, stride := make(RowLists, len(m.Parts)), max(1, int(float64(m.Rows)/rows))
	stretch, i := 0, sample.Below(random, stride)
	for at, p := range m.Parts {
		lists[at] = make([]int32, 0, p.Len()/stride+2)
		for ; i < p.Len(); i = stretch + sample.Below(random, stride) {
			lists[at], stretch = append(lists[at], int32(i)), stretch+stride
		}
		stretch, i = stretch-p.Len(), i-p.Len()
	}
	return lists
}

// A Keeper keeps a matrix's numbers for each row valid, without keeping the matrix.
type Keeper struct{ space *spill.Space }

// Keeper returns what keeps the matrix's numbers for each row valid.
func (m *Matrix) Keeper() Keeper { return Keeper{m.space} }

// MakePerRow is NewPerRow for any type.
func MakePerRow[T kernel.Number](m *Matrix, k int) [][]T {
	flat := makeArray[T](m, m.Rows*k)
	split := make([][]T, len(m.Parts))
	for at, p := range m.Parts {
		n := p.Len() * k
		split[at], flat = flat[:n:n], flat[n:]
	}
	return split
}

// makeArray returns n zeros, on the heap if there is room.
func makeArray[T kernel.Number](m *Matrix, n int) []T {
	bytes := int64(n) * int64(kernel.SizeOf[T]())
	if bytes > m.room {
		return spill.Make[T](m.space, n)
	}
	m.room -= bytes
	m.heapBytes += bytes
	return kernel.Make[T](n)
}

// footprint bounds what going through a part maps.
func (m *Matrix) footprint(p *Part) int {
	return p.Footprint() + arraysAtOnce*(8*m.Scores*p.Len()) + spill.Slack
}

// Touch reports that a part is about to be gone through. The loops of this package do that themselves.
func (m *Matrix) Touch(at int) {
	if m.paged {
		m.store.Touch(m.footprint(&m.Parts[at]))
	}
}

// TouchRow reports that a row is about to be used, far from the last.
func (m *Matrix) TouchRow(x kernel.Row) {
	if m.paged {
		m.store.Touch(12*x.Len() + 2*spill.Slack)
	}
}

// readAhead asks for a part, if there is such a one on disk, to be fetched.
func (m *Matrix) readAhead(at int) {
	if at < len(m.Parts) && m.source.Data.Home().OnDisk() {
		m.Parts[at].ReadAhead()
	}
}
