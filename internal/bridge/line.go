package bridge

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/edsrzf/mmap-go"

	"github.com/descent/descent/internal/kernel"
)

// A Reply answers a request.
type Reply struct {
	// Error is set if the request failed, and NeedDigits if it must be sent again in float64, to another child.
	Error      string       `json:"error,omitempty"`
	NeedDigits bool         `json:"need_digits,omitempty"`
	Warnings   []string     `json:"warnings"`
	Model      *Description `json:"model,omitempty"`
	// Names are those of an array's columns.
	Names  []string `json:"names,omitempty"`
	Arrays [][]byte `json:"-"`
}

// A Heartbeat says how far the work has come.
type Heartbeat struct {
	Done    float64 `json:"done"`
	Caption string  `json:"caption"`
}

const (
	// heartbeatInterval is soon enough for a progress bar, and for noticing that Python has gone.
	heartbeatInterval = 100 * time.Millisecond
	// After idleBeats with no request the memory is given back. A loop of fits is spared mapping it again.
	idleBeats = 10
	// slotBytes is as in Python. A slot is still in the cache when it is read.
	slotBytes = 1 << 20
)

// A Line is the child's end of the pipes.
type Line struct {
	in   *bufio.Reader
	ring []byte

	mutex sync.Mutex
	out   *bufio.Writer
	// progress is nil between requests, and idle counts the heartbeats since the last.
	progress func() Heartbeat
	idle     int
	// spare has the memory of the last request's large arrays, by name.
	spare map[string][]byte
}

// Connect starts the heartbeats, which end the process once its parent has gone. The ring may be nil.
func Connect(in io.Reader, out io.Writer, ring *os.File) (l *Line, err error) {
	l = &Line{in: bufio.NewReaderSize(in, 1<<16), out: bufio.NewWriterSize(out, 1<<16), spare: map[string][]byte{}}
	if ring != nil {
		l.ring, err = mmap.Map(ring, mmap.RDONLY, 0)
	}
	parent := os.Getppid()
	go func() {
		for range time.Tick(heartbeatInterval) {
			// A fork of Python may hold the pipes open, so they alone would not tell.
			if os.Getppid() != parent {
				os.Exit(1)
			}
			l.beat()
		}
	}()
	return l, err
}

func (l *Line) beat() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.progress != nil {
		l.send(map[string]Heartbeat{"heartbeat": l.progress()})
	} else if l.idle++; l.idle == idleBeats {
		clear(l.spare)
		go debug.FreeOSMemory()
	}
}

// Receive waits for a request, and returns io.EOF once Python has hung up. Until the reply, heartbeats come from progress.
func (l *Line) Receive(progress func() Heartbeat) (*Request, error) {
	header, err := l.in.ReadBytes('\n')
	if err != nil {
		return nil, err
	}
	r := &Request{}
	if err := json.Unmarshal(header, r); err != nil {
		return nil, errors.New("this command serves the Python package, and its input is not a request")
	}
	l.mutex.Lock()
	l.progress, l.idle = progress, 0
	l.mutex.Unlock()
	slots := 0
	for _, a := range r.Arrays {
		if !a.InRing {
			a.content = kernel.Bytes(make([]uint64, a.Bytes/8+1))[:a.Bytes]
			_, err = io.ReadFull(l.in, a.content)
		} else {
			err = l.readRing(r, a, &slots)
		}
		if err != nil {
			return nil, err
		}
	}
	return r, nil
}

// readRing counts the slots that it takes.
func (l *Line) readRing(r *Request, a *Array, slots *int) error {
	if a.Narrow {
		a.Bytes, a.Type = a.Bytes/2, "float32"
	}
	if len(l.spare[a.Name]) < a.Bytes {
		l.spare[a.Name] = kernel.Bytes(kernel.Make[uint64](a.Bytes/8 + 1))
	}
	a.content = l.spare[a.Name][:a.Bytes:a.Bytes]
	for rest := a.content; len(rest) > 0; *slots++ {
		var length uint32
		if err := binary.Read(l.in, binary.LittleEndian, &length); err != nil {
			return err
		}
		slot := l.ring[*slots*slotBytes%len(l.ring):][:length]
		if a.Narrow {
			values := kernel.View[float64](slot)
			kernel.Narrow(kernel.View[float32](rest), values)
			r.census.Add(kernel.Survey(values))
			rest = rest[length/2:]
		} else {
			rest = rest[copy(rest, slot):]
		}
		l.mutex.Lock()
		exitIf(errors.Join(l.out.WriteByte('\n'), l.out.Flush()))
		l.mutex.Unlock()
	}
	return nil
}

// Reply ends a request. Any goroutine may call it. It ends the process if the reply needs digits.
func (l *Line) Reply(r Reply) {
	l.mutex.Lock()
	sizes := []int{}
	for _, array := range r.Arrays {
		sizes = append(sizes, len(array))
	}
	l.progress = nil
	if l.send(map[string]any{"reply": r, "sizes": sizes}, r.Arrays...); r.NeedDigits {
		os.Exit(0)
	}
	l.mutex.Unlock()
}

func (l *Line) send(message any, arrays ...[]byte) {
	exitIf(json.NewEncoder(l.out).Encode(message))
	for _, array := range arrays {
		_, _ = l.out.Write(array) // Flush has any error
	}
	exitIf(l.out.Flush())
}

func exitIf(err error) {
	if err != nil {
		_, _ = os.Stderr.WriteString(err.Error() + "\n")
		os.Exit(1)
	}
}
