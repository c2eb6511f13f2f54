// Package checkpoint lets a killed fit go on from where it was.
//
// A file holds a signature, the identity of the fit, the results of the problems
// that are finished, the state of the first that is not, and a CRC-32C. It is for
// one build of the program on one kind of machine.
package checkpoint

import (
	"bufio"
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/descent/descent/internal/base/outfile"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/solver"
	"github.com/descent/descent/internal/solver/persist"
)

const signature = "\x89DSCKP\r\n"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

var kind = outfile.Kind{Name: "a checkpoint", Recognise: func(start []byte) bool {
	return bytes.HasPrefix(start, []byte(signature))
}}

// Remove removes the checkpoint that a path leads to, if there is one, and nothing else.
func Remove(path string) error { return kind.Remove(path) }

// An Identity is all that a fit's course depends on.
type Identity struct {
	Data           [16]byte
	Options, Build string
}

type header struct {
	Identity
	Finished []finished
	Running  int
}

type finished struct {
	Problem int
	Result  solver.Result // without its weights, which follow the header
}

// A File is the checkpoint of one fit. A nil one saves nothing.
type File struct {
	path     string
	identity Identity

	sync.Mutex
	results map[int]solver.Result
	due     time.Time

	// What was found at the path.
	old     *os.File
	running int
	state   *bufio.Reader
}

// Open returns the checkpoint at a path, where there need not be one yet.
func Open(path string, identity Identity) (*File, error) {
	f := &File{path: path, identity: identity, results: map[int]solver.Result{}}
	if outfile.InPlace(path) {
		return nil, fmt.Errorf("%s is not an ordinary file, so it cannot be a checkpoint", text.Plain(path))
	}
	if !outfile.HasContent(path) {
		return f, outfile.Check(path)
	}
	var err error
	if f.old, err = os.Open(path); err != nil {
		return nil, err
	}
	if err := f.read(); err != nil {
		f.Close()
		return nil, fmt.Errorf("%s %w.\nRemove it to start afresh, or name another file", text.Plain(path), err)
	}
	return f, nil
}

func (f *File) read() error {
	start := make([]byte, len(signature))
	if _, err := io.ReadFull(f.old, start); err != nil || string(start) != signature {
		return errors.New("is not a checkpoint, or is a damaged one")
	}
	size, err := f.old.Seek(-crc32.Size, io.SeekEnd)
	stored, sum := make([]byte, crc32.Size), crc32.New(castagnoli)
	if err == nil {
		_, err = io.ReadFull(f.old, stored)
	}
	if err == nil {
		_, err = io.Copy(sum, io.NewSectionReader(f.old, 0, size))
	}
	if err != nil || !bytes.Equal(sum.Sum(nil), stored) {
		return errors.New("is a damaged checkpoint: its checksum does not match")
	}

	var h header
	f.state = bufio.NewReader(io.NewSectionReader(f.old, int64(len(signature)), size))
	switch err := gob.NewDecoder(f.state).Decode(&h); {
	case err != nil || h.Build != f.identity.Build:
		return errors.New("is a checkpoint from another version of descent")
	case h.Data != f.identity.Data:
		return errors.New("is a checkpoint of other data, or of the same read with other flags")
	case h.Options != f.identity.Options:
		return errors.New("is a checkpoint of a run with other flags")
	}
	codec := persist.Restorer(f.state)
	for _, done := range h.Finished {
		persist.Array(codec, &done.Result.Weights)
		f.results[done.Problem] = done.Result
	}
	if err := codec.Err(); err != nil {
		return fmt.Errorf("is a damaged checkpoint: %w", err)
	}
	f.running = h.Running
	return nil
}

// Close releases the file that was found.
func (f *File) Close() {
	if f != nil && f.old != nil {
		_ = f.old.Close() // it was only read
	}
}

// Recall returns a problem's result if it was finished, or else its state if that was saved.
func (f *File) Recall(problem int) (result solver.Result, done bool, state *bufio.Reader) {
	if f == nil {
		return result, false, nil
	}
	f.Lock()
	defer f.Unlock()
	if result, done = f.results[problem]; problem == f.running {
		state = f.state
	}
	return result, done, state
}

// Finish keeps a problem's result, which has no dual point, for the next save.
func (f *File) Finish(problem int, result solver.Result) {
	if f != nil {
		f.Lock()
		defer f.Unlock()
		f.results[problem] = result
	}
}

// Offer saves a problem's state, if one is due and every earlier problem is
// finished. The first is due at once, and saving takes at most a twentieth of the time.
func (f *File) Offer(ctx context.Context, problem int, save func(io.Writer) error) error {
	if f == nil || save == nil {
		return nil
	}
	f.Lock()
	defer f.Unlock()
	for earlier := range problem {
		if _, done := f.results[earlier]; !done {
			return nil
		}
	}
	start := time.Now()
	if start.Before(f.due) {
		return nil
	}
	f.Close() // its state has been loaded, and Windows cannot replace an open file
	err := kind.Write(ctx, f.path, func(w io.Writer) error { return f.write(w, problem, save) })
	f.due = time.Now().Add(max(time.Second, 20*time.Since(start)))
	return err
}

func (f *File) write(file io.Writer, problem int, save func(io.Writer) error) error {
	sum, h := crc32.New(castagnoli), header{Identity: f.identity, Running: problem}
	w := io.MultiWriter(file, sum)
	for _, k := range slices.Sorted(maps.Keys(f.results)) {
		result := f.results[k]
		result.Weights = nil
		h.Finished = append(h.Finished, finished{k, result})
	}
	_, err := io.WriteString(w, signature)
	err = errors.Join(err, gob.NewEncoder(w).Encode(h))
	codec := persist.Saver(w)
	for _, done := range h.Finished {
		persist.Array(codec, new(f.results[done.Problem].Weights))
	}
	if err = errors.Join(err, codec.Err(), save(w)); err != nil {
		return err
	}
	_, err = file.Write(sum.Sum(nil))
	return err
}
