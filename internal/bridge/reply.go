package bridge

import (
	"encoding/json"
	"io"
	"os"
	"sync"
	"time"
)

// A Reply ends the conversation.
type Reply struct {
	// Error is set if the request failed, and NeedDigits if it must be sent again in float64.
	Error      string `json:"error,omitempty"`
	NeedDigits bool   `json:"need_digits,omitempty"`

	Warnings []string     `json:"warnings"`
	Model    *Description `json:"model,omitempty"`
	Arrays   [][]byte     `json:"-"`
}

// A Heartbeat says how far the work has come.
type Heartbeat struct {
	Done    float64 `json:"done"`
	Caption string  `json:"caption"`
}

// heartbeatInterval is soon enough for a progress bar, and for noticing that Python has gone.
const heartbeatInterval = 100 * time.Millisecond

// A Line is the child's end of the pipe.
type Line struct {
	mutex sync.Mutex
	out   io.Writer
}

// Connect starts the heartbeats. They end the process once its parent has gone.
func Connect(out io.Writer, now func() Heartbeat) *Line {
	l, parent := &Line{out: out}, os.Getppid()
	go func() {
		for range time.Tick(heartbeatInterval) {
			// A fork of Python may hold the pipe open, so a write alone would not tell.
			if os.Getppid() != parent {
				os.Exit(1)
			}
			l.mutex.Lock()
			exitIf(json.NewEncoder(out).Encode(map[string]Heartbeat{"heartbeat": now()}))
			l.mutex.Unlock()
		}
	}()
	return l
}

// Finish sends the reply and ends the process. Any goroutine may call it.
func (l *Line) Finish(r Reply) {
	l.mutex.Lock()
	sizes := []int{}
	for _, array := range r.Arrays {
		sizes = append(sizes, len(array))
	}
	exitIf(json.NewEncoder(l.out).Encode(map[string]any{"reply": r, "sizes": sizes}))
	for _, array := range r.Arrays {
		_, err := l.out.Write(array)
		exitIf(err)
	}
	os.Exit(0)
}

func exitIf(err error) {
	if err != nil {
		_, _ = os.Stderr.WriteString(err.Error() + "\n")
		os.Exit(1)
	}
}
