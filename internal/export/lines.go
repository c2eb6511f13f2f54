package export

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
)

// A lineWriter writes lines of named cells. It keeps any failure for flush to return.
type lineWriter interface {
	start(names []string) error
	text(s string)
	list(items []string, separator string)
	number(x float64)
	none()
	endLine()
	flush() error
}

// csvLines are for people, and so for spreadsheets.
type csvLines struct {
	out  *csv.Writer
	line []string
}

func (c *csvLines) start(names []string) error {
	for _, name := range names {
		c.text(name)
	}
	c.endLine()
	return nil
}

func (c *csvLines) text(s string)    { c.line = append(c.line, asText(s)) }
func (c *csvLines) number(x float64) { c.line = append(c.line, strconv.FormatFloat(x, 'g', -1, 64)) }
func (c *csvLines) none()            { c.line = append(c.line, "") }

// list writes JSON if an item has the separator in it.
func (c *csvLines) list(items []string, separator string) {
	joined := strings.Join(items, separator)
	if strings.Count(joined, separator) >= max(1, len(items)) {
		written, _ := json.Marshal(items) // strings cannot fail
		joined = string(written)
	}
	c.text(joined)
}

func (c *csvLines) endLine() {
	_ = c.out.Write(c.line) // a failure stays in out.Error
	c.line = c.line[:0]
}

func (c *csvLines) flush() error {
	c.out.Flush()
	return c.out.Error()
}

// asText keeps a spreadsheet from running text as a formula, by the apostrophe
// that marks text there. A number is left alone.
func asText(s string) string {
	trimmed := strings.TrimLeft(s, " ")
	if trimmed == "" || !strings.ContainsAny(trimmed[:1], "=+-@\t\r\n") {
		return s
	}
	if x, err := strconv.ParseFloat(s, 64); err == nil && !math.IsInf(x, 0) {
		return s
	}
	return "'" + s
}

// jsonLines are for programs, and have every cell exactly as it is.
type jsonLines struct {
	out *bufio.Writer
	// keys has what comes before each value, and line the values so far.
	keys   [][]byte
	line   []byte
	values int
}

func (j *jsonLines) start(names []string) error {
	for k, name := range names {
		if slices.Contains(names[:k], name) {
			return option.Errorf("the output would have the key %s twice; give %s that column's position instead", text.Quote(name), option.Name("Keep"))
		}
		j.keys = append(j.keys, slices.Concat([]byte(","), quoted(name), []byte(":")))
	}
	j.keys[0][0] = '{'
	return nil
}

func quoted(s string) []byte {
	written, _ := json.Marshal(s) // a string cannot fail
	return written
}

// next returns the line with the next key after it.
func (j *jsonLines) next() []byte {
	j.values++
	return append(j.line, j.keys[j.values-1]...)
}

func (j *jsonLines) text(s string) { j.line = append(j.next(), quoted(s)...) }
func (j *jsonLines) none()         { j.line = append(j.next(), "null"...) }

func (j *jsonLines) list(items []string, _ string) {
	written, _ := json.Marshal(items) // strings cannot fail
	j.line = append(j.next(), written...)
}

func (j *jsonLines) number(x float64) {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		j.none()
		return
	}
	j.line = strconv.AppendFloat(j.next(), x, 'g', -1, 64)
}

func (j *jsonLines) endLine() {
	j.out.Write(j.line)
	j.out.WriteString("}\n")
	j.line, j.values = j.line[:0], 0
}

func (j *jsonLines) flush() error { return j.out.Flush() }
