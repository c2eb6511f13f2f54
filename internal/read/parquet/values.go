package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/descent/descent/internal/read/records"
)

// A column turns its values into numbers, or into the text that a CSV file of the
// same table would have.
type column struct {
	leaf     int
	stored   parquet.Type
	optional bool
	number   func(parquet.Value) float64
	spell    func(dst []byte, v parquet.Value) []byte
}

func newColumn(c *parquet.Column) column {
	made := column{leaf: c.Index(), stored: c.Type(), optional: c.MaxDefinitionLevel() > 0}
	kind := c.Type().Kind()
	var logical format.LogicalTypeValue
	if l := c.Type().LogicalType(); l != nil {
		logical = l.Value
	}
	switch l := logical.(type) {
	case *format.DecimalType:
		made.number = func(v parquet.Value) float64 { return unscaled(v) / math.Pow10(int(l.Scale)) }
	case *format.Float16Type:
		made.number = halfFloat
	case *format.DateType:
		made.spell = func(dst []byte, v parquet.Value) []byte {
			return time.Unix(86400*int64(v.Int32()), 0).UTC().AppendFormat(dst, time.DateOnly)
		}
	case *format.TimestampType:
		perSecond := int64(time.Second / l.Unit.Value.Duration())
		made.spell = func(dst []byte, v parquet.Value) []byte {
			return appendTime(dst, v.Int64()/perSecond, v.Int64()%perSecond*(1e9/perSecond))
		}
	case *format.TimeType:
		unit := l.Unit.Value.Duration()
		made.spell = func(dst []byte, v parquet.Value) []byte {
			return time.Unix(0, v.Int64()*int64(unit)).UTC().AppendFormat(dst, time.TimeOnly+".999999999")
		}
	case *format.IntType:
		if !l.IsSigned {
			made.spell = func(dst []byte, v parquet.Value) []byte {
				if kind == parquet.Int32 {
					return strconv.AppendUint(dst, uint64(v.Uint32()), 10)
				}
				return strconv.AppendUint(dst, v.Uint64(), 10)
			}
		}
	}
	switch {
	case made.number != nil || made.spell != nil:
	case kind == parquet.Float:
		made.number = func(v parquet.Value) float64 { return float64(v.Float()) }
	case kind == parquet.Double:
		made.number = parquet.Value.Double
	default:
		made.spell = spellPlain
	}
	return made
}

func spellPlain(dst []byte, v parquet.Value) []byte {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(dst, v.Boolean())
	case parquet.Int32:
		return strconv.AppendInt(dst, int64(v.Int32()), 10)
	case parquet.Int64:
		return strconv.AppendInt(dst, v.Int64(), 10)
	case parquet.Int96: // nanoseconds, then a Julian day
		const epoch = 2440588
		t := v.Int96()
		return appendTime(dst, 86400*(int64(t[2])-epoch), int64(t[1])<<32|int64(t[0]))
	}
	if !utf8.Valid(v.ByteArray()) { // such as a UUID
		return hex.AppendEncode(dst, v.ByteArray())
	}
	return append(dst, v.ByteArray()...)
}

func appendTime(dst []byte, seconds, nanoseconds int64) []byte {
	return time.Unix(seconds, nanoseconds).UTC().AppendFormat(dst, time.RFC3339Nano)
}

// unscaled returns a decimal's digits, which as bytes are big-endian two's complement.
func unscaled(v parquet.Value) float64 {
	switch v.Kind() {
	case parquet.Int32:
		return float64(v.Int32())
	case parquet.Int64:
		return float64(v.Int64())
	}
	b := v.ByteArray()
	n := new(big.Int).SetBytes(b)
	if len(b) > 0 && b[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(b))))
	}
	x, _ := n.Float64()
	return x
}

func halfFloat(v parquet.Value) float64 {
	if len(v.ByteArray()) != 2 {
		return math.Inf(1)
	}
	bits := binary.LittleEndian.Uint16(v.ByteArray())
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

// store puts some values into a batch, from a given row on.
func (c column) store(b *records.Batch, at, row int, values []parquet.Value) error {
	if c.number != nil {
		numbers := b.Floats[at][:row]
		for k := range values {
			x := math.NaN()
			if !values[k].IsNull() {
				x = c.number(values[k])
			}
			numbers = append(numbers, x)
		}
		b.Floats[at] = numbers
		return nil
	}
	for k, v := range values {
		start := len(b.Text)
		if !v.IsNull() {
			b.Text = c.spell(b.Text, v)
		}
		if len(b.Text)-start > records.MaxCell || len(b.Text) > math.MaxInt32 {
			return b.Fault(row+k, at, "the cell is longer than the limit of %d MiB, or these few rows hold over 2 GiB", records.MaxCell>>20)
		}
		b.Spans[(row+k)*len(b.Names)+at] = records.Span{Start: uint32(start), End: uint32(len(b.Text))}
	}
	return nil
}
