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

	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/text"
)

// Version is the version of the format that Write writes.
const Version = 1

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

// Write writes a model.
func Write(w io.Writer, m *model.Model) error {
	h, arrays := describe(m)
	header, err := json.Marshal(h)
	if err != nil {
		return err
	}
	p := preamble{Version, uint32(len(header)), 0}
	for _, array := range arrays {
		p.BodyLength += uint64(binary.Size(array))
	}
	var encoded []byte
	var sum uint32
	for _, piece := range append([]any{[]byte(signature), p, header}, arrays...) {
		if encoded, err = binary.Append(encoded[:0], order, piece); err != nil {
			return err
		}
		if _, err := w.Write(encoded); err != nil {
			return err
		}
		sum = crc32.Update(sum, castagnoli, encoded)
	}
	return binary.Write(w, order, sum)
}

// Read reads a model, and refuses one that is not whole.
func Read(r io.Reader) (*model.Model, error) {
	var file bytes.Buffer // grows with what arrives, whatever lengths the file claims
	var p preamble
	start := len(signature) + binary.Size(p)
	if _, err := io.CopyN(&file, r, int64(start)); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if seen := min(file.Len(), len(signature)); seen == 0 || string(file.Bytes()[:seen]) != signature[:seen] {
		return nil, errNotModel
	}
	if file.Len() < start {
		return nil, errTruncated
	}
	if _, err := binary.Decode(file.Bytes()[len(signature):], order, &p); err != nil {
		return nil, err
	}
	rest := int64(p.HeaderLength) + int64(min(p.BodyLength, math.MaxInt64/2)) + crc32.Size
	switch n, err := io.CopyN(&file, r, rest+1); {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case n < rest:
		return nil, errTruncated
	case n > rest:
		return nil, errAltered
	}
	content, sum := file.Bytes()[:file.Len()-crc32.Size], file.Bytes()[file.Len()-crc32.Size:]
	if crc32.Checksum(content, castagnoli) != order.Uint32(sum) {
		return nil, errAltered
	}
	if p.Version != Version {
		return nil, fmt.Errorf("the model has format version %d, but this descent reads version %d; upgrade descent", p.Version, Version)
	}
	m, err := decode(content[start:][:p.HeaderLength], content[start+int(p.HeaderLength):])
	if err != nil {
		return nil, fmt.Errorf("the model is not valid: %w", err)
	}
	return m, nil
}

// Load reads the model at path.
func Load(path string) (*model.Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", text.Plain(path), err)
	}
	return m, nil
}
