// Package modelfile stores models. docs/model-format.md describes the format.
package modelfile

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/model"
)

// Version is that of the format that Write writes. Read takes every version up to it.
const Version = 3

// The signature's first byte is not text, and its last two show up a transfer
// that rewrote line ends.
const signature = "\x89DSCNT\r\n"

// A preamble follows the signature. It and the closing checksum keep their
// places in every version, so damage can always be told from a newer format.
type preamble struct {
	Version      uint32
	HeaderLength uint32
	BodyLength   uint64
}

var (
	order      = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)

	errNotModel  = errors.New("this is not a descent model; make one with descent train")
	errTruncated = errors.New("the model is cut short; copy it or train it again")
	errAltered   = errors.New("the model is damaged: its checksum does not match; copy it or train it again")
)

// Write writes a model. Its arrays are as they lie in memory, which is little-endian on every platform that descent is built for.
func Write(w io.Writer, m *model.Model) error {
	h, body, length := describe(m)
	header, err := json.Marshal(h)
	if err != nil {
		return err
	}
	start, err := binary.Append([]byte(signature), order, preamble{Version, uint32(len(header)), uint64(length)})
	if err != nil {
		return err
	}
	sum := crc32.New(castagnoli)
	summed := io.MultiWriter(sum, w)
	if _, err := summed.Write(append(start, header...)); err != nil {
		return err
	}
	for piece := range body {
		if _, err := summed.Write(piece); err != nil {
			return err
		}
	}
	return binary.Write(w, order, sum.Sum32())
}

// Read reads a model, and refuses one that is not whole.
func Read(r io.Reader) (*model.Model, error) {
	m, _, err := read(r, 0, nil)
	return m, err
}

// Load reads the model at path.
func Load(path string) (*model.Model, error) {
	m, _, err := LoadWithin(path, nil)
	return m, err
}

// LoadWithin is Load under a store's cap. It also returns a bound on the model's memory.
func LoadWithin(path string, store *spill.Store) (*model.Model, int64, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, 0, err
	}
	m, bytes, err := read(file, info.Size(), store)
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", text.Plain(path), err)
	}
	return m, bytes, nil
}

// read is given the size of the stream, or 0 if that is not known.
func read(r io.Reader, size int64, store *spill.Store) (*model.Model, int64, error) {
	sum := crc32.New(castagnoli)
	summed := io.TeeReader(r, sum)
	p, err := readPreamble(summed)
	if err != nil {
		return nil, 0, err
	}
	// A file that is too large is still read through, to tell whether it is whole and what it needs.
	need := &footprint{preamble: p}
	var content bytes.Buffer // grows with what arrives, whatever lengths the file claims
	keep := io.Discard
	if need.loading() <= store.Room() {
		content.Grow(int(min(size, int64(p.HeaderLength)+p.bodyLength())) + bytes.MinRead)
		keep = &content
	}
	if _, err := io.CopyN(io.MultiWriter(keep, need), summed, int64(p.HeaderLength)); err != nil {
		return nil, 0, truncated(err)
	}
	if _, err := io.CopyN(keep, summed, p.bodyLength()); err != nil {
		return nil, 0, truncated(err)
	}
	if err := checkSum(r, sum.Sum32()); err != nil {
		return nil, 0, err
	}
	if p.Version < 1 || p.Version > Version {
		return nil, 0, fmt.Errorf("the model has format version %d, but this descent reads up to version %d; upgrade descent", p.Version, Version)
	}
	if max(need.loading(), need.kept()+spill.ParserBytes) > store.Room() {
		return nil, 0, store.Refuse("the model", need.using())
	}
	m, err := decode(content.Bytes()[:p.HeaderLength], content.Bytes()[p.HeaderLength:])
	if err != nil {
		return nil, 0, fmt.Errorf("the model is not valid: %w", err)
	}
	return m, need.kept(), nil
}

// bodyLength is safe to add to and multiply, whatever the file claims.
func (p preamble) bodyLength() int64 { return int64(min(p.BodyLength, math.MaxInt64/64)) }

func readPreamble(r io.Reader) (p preamble, err error) {
	start := make([]byte, len(signature))
	seen, err := io.ReadFull(r, start)
	if err != nil && !errors.Is(truncated(err), errTruncated) {
		return p, err
	}
	if seen == 0 || string(start[:seen]) != signature[:seen] {
		return p, errNotModel
	}
	err = binary.Read(r, order, &p)
	return p, truncated(err)
}

// checkSum reads the checksum, which must be all that is left.
func checkSum(r io.Reader, sum uint32) error {
	last, err := io.ReadAll(io.LimitReader(r, crc32.Size+1))
	switch {
	case err != nil:
		return err
	case len(last) < crc32.Size:
		return errTruncated
	case len(last) > crc32.Size || order.Uint32(last) != sum:
		return errAltered
	}
	return nil
}

// truncated words the error for a stream that ends too soon.
func truncated(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errTruncated
	}
	return err
}
