package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"math"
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

// isNested reports whether the column only holds the place of one that is not read.
func (c *column) isNested() bool { return c.stored == nil }

// newColumn takes the column's part of the schema, which has types that the library drops.
// If its integers are durations, durationUnit is not 0.
func newColumn(c *parquet.Column, element *format.SchemaElement, durationUnit time.Duration) column {
	made := column{leaf: c.Index(), stored: c.Type(), optional: c.MaxDefinitionLevel() > 0}
	kind := c.Type().Kind()
	logical := element.LogicalType.Value
	if l := c.Type().LogicalType(); logical == nil && l != nil { // from an older file's converted type
		logical = l.Value
	}
	switch l := logical.(type) {
	case *format.DecimalType:
		if l.Scale == 0 { // often an id, of more digits than a float holds
			made.spell = appendUnscaled
		} else {
			made.number = func(v parquet.Value) float64 { return decimal(v, int(l.Scale)) }
		}
	case *format.NullType:
		made.stored = parquet.Int32Type // the library's own type for it has no size
	case *format.UUIDType:
		made.spell = appendUUID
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
		made.spell = clockSpeller(l.Unit.Value.Duration())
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
	case kind == parquet.Int64 && durationUnit != 0:
		made.spell = clockSpeller(durationUnit)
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
	if !utf8.Valid(v.ByteArray()) {
		return hex.AppendEncode(dst, v.ByteArray())
	}
	return append(dst, v.ByteArray()...)
}

func appendTime(dst []byte, seconds, nanoseconds int64) []byte {
	return time.Unix(seconds, nanoseconds).UTC().AppendFormat(dst, time.RFC3339Nano)
}

// clockSpeller writes counts of a unit as HH:MM:SS and any fraction. A duration may have a sign, and any number of hours.
func clockSpeller(unit time.Duration) func([]byte, parquet.Value) []byte {
	const secondsInHour = 3600
	perSecond := uint64(time.Second / unit)
	return func(dst []byte, v parquet.Value) []byte {
		count := uint64(v.Int64())
		if v.Int64() < 0 {
			dst = append(dst, '-')
			count = -count
		}
		seconds, nanoseconds := count/perSecond, count%perSecond*uint64(unit)
		hours := seconds / secondsInHour
		if hours < 10 {
			dst = append(dst, '0')
		}
		dst = strconv.AppendUint(dst, hours, 10)
		return time.Unix(int64(seconds%secondsInHour), int64(nanoseconds)).UTC().AppendFormat(dst, ":04:05.999999999")
	}
}

// appendUUID writes the groups of RFC 9562, with hyphens between.
func appendUUID(dst []byte, v parquet.Value) []byte {
	for k, b := range v.ByteArray() {
		if k == 4 || k == 6 || k == 8 || k == 10 {
			dst = append(dst, '-')
		}
		dst = hex.AppendEncode(dst, []byte{b})
	}
	return dst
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
