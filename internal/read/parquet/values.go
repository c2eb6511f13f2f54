package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/records"
)

// A meaning turns the bytes that a column stores for a cell into its value, its text, or both.
type meaning struct {
	value func(stored []byte) records.Value // nil for text
	// text is also for a whole number beyond largestExact, which may be a name whose every digit counts.
	text func(dst, stored []byte) []byte
	// isPlain marks the commonest meanings, doubles and signed integers, for which a page has a loop of its own.
	isPlain bool
}

// largestExact is where a float64 starts to round whole numbers.
const largestExact = 1 << 53

var order = binary.LittleEndian

// meaningOf follows LogicalTypes.md of the Parquet format. It takes the column's part of the schema, which has types that the library drops.
func meaningOf(c *parquet.Column, element *format.SchemaElement, arrow arrowType) meaning {
	logical := element.LogicalType.Value
	if l := c.Type().LogicalType(); logical == nil && l != nil { // from an older file's converted type
		logical = l.Value
	}
	kind := c.Type().Kind()
	switch l := logical.(type) {
	case *format.DecimalType:
		return decimals(kind, int(l.Scale))
	case *format.UUIDType:
		return meaning{text: appendUUID}
	case *format.Float16Type:
		return meaning{value: func(b []byte) records.Value {
			return records.NumberOf(records.HalfFloat(order.Uint16(b)), records.Number)
		}}
	case *format.DateType:
		return meaning{value: func(b []byte) records.Value {
			return records.Value{Type: records.Instant, Number: float64(signed(b) * records.SecondsPerDay)}
		}}
	case *format.TimestampType:
		return instants(l.Unit.Value.Duration(), l.IsAdjustedToUTC, arrow.zone)
	case *format.TimeType:
		return durations(l.Unit.Value.Duration())
	case *format.IntType:
		if !l.IsSigned {
			return meaning{
				value: func(b []byte) records.Value { return records.NumberOf(float64(unsigned(b)), records.Number) },
				text:  func(dst, b []byte) []byte { return strconv.AppendUint(dst, unsigned(b), 10) },
			}
		}
	}
	if kind == parquet.Int64 && arrow.durationUnit != 0 {
		return durations(arrow.durationUnit)
	}
	return plainMeanings[kind]
}

var plainMeanings = map[parquet.Kind]meaning{
	parquet.Boolean: {value: func(b []byte) records.Value { return records.Value{Type: records.Truth, Number: float64(b[0])} }},
	parquet.Int32:   integers,
	parquet.Int64:   integers,
	parquet.Int96:   {value: julianInstant},
	parquet.Float: {value: func(b []byte) records.Value {
		return records.NumberOf(float64(math.Float32frombits(order.Uint32(b))), records.Float32)
	}},
	parquet.Double: {value: func(b []byte) records.Value {
		return records.NumberOf(math.Float64frombits(order.Uint64(b)), records.Number)
	}, isPlain: true},
	parquet.ByteArray:         {text: appendBytes},
	parquet.FixedLenByteArray: {text: appendBytes},
}

var integers = meaning{
	value:   func(b []byte) records.Value { return records.NumberOf(float64(signed(b)), records.Number) },
	text:    func(dst, b []byte) []byte { return strconv.AppendInt(dst, signed(b), 10) },
	isPlain: true,
}

func signed(b []byte) int64 {
	if len(b) == 4 {
		return int64(int32(order.Uint32(b)))
	}
	return int64(order.Uint64(b))
}

func unsigned(b []byte) uint64 {
	if len(b) == 4 {
		return uint64(order.Uint32(b))
	}
	return order.Uint64(b)
}

func decimals(kind parquet.Kind, scale int) (m meaning) {
	m.value = func(b []byte) records.Value { return records.NumberOf(decimal(b, scale), records.Number) }
	if m.text = appendUnscaled; kind == parquet.Int32 || kind == parquet.Int64 {
		m.text = integers.text
		m.value = func(b []byte) records.Value {
			return records.NumberOf(decimal(binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(signed(b))), scale), records.Number)
		}
	}
	if scale != 0 {
		m.text = nil
	}
	return m
}

func inSeconds(count int64, unit time.Duration, t records.Type) records.Value {
	seconds := count
	switch unit { // dividing by a constant is several times faster
	case time.Millisecond:
		seconds /= 1e3
	case time.Microsecond:
		seconds /= 1e6
	case time.Nanosecond:
		seconds /= 1e9
	}
	return records.Value{Type: t, Number: float64(seconds), Nanoseconds: int32(count*int64(unit) - seconds*1e9)}
}

func durations(unit time.Duration) meaning {
	return meaning{value: func(b []byte) records.Value { return inSeconds(signed(b), unit, records.Duration) }}
}

func instants(unit time.Duration, hasZone bool, zone *time.Location) meaning {
	return meaning{value: func(b []byte) records.Value {
		v := inSeconds(signed(b), unit, records.Instant)
		if v.Zone.Zoning = cell.WithoutZone; hasZone {
			v.Zone.Zoning = cell.WithZone
		}
		if zone != nil {
			_, ahead := time.Unix(int64(v.Number), 0).In(zone).Zone()
			v.Zone.MinutesAhead = int16(ahead / 60)
		}
		return v
	}}
}

// julianInstant reads the timestamps of Impala and Spark: nanoseconds, and then a Julian day.
func julianInstant(b []byte) records.Value {
	const dayOf1970 = 2440588
	v := inSeconds(signed(b[:8]), time.Nanosecond, records.Instant)
	v.Number += float64((signed(b[8:]) - dayOf1970) * records.SecondsPerDay)
	v.Zone.Zoning = cell.WithoutZone
	return v
}

func appendBytes(dst, b []byte) []byte {
	if !utf8.Valid(b) {
		return hex.AppendEncode(dst, b)
	}
	return append(dst, b...)
}

// appendUUID writes the groups of RFC 9562, with hyphens between.
func appendUUID(dst, b []byte) []byte {
	return fmt.Appendf(dst, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
