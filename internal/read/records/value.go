package records

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/descent/descent/internal/read/cell"
)

// A Type is what a file says that a cell is.
type Type uint8

// The types. Only Text is guessed at, and a missing cell is Text that is empty.
const (
	Text Type = iota
	Number
	// Float32 is a number of 32 bits, and Percentage one that is shown as such.
	Float32
	Percentage
	Instant
	Duration
	Truth
	// List has its items in the cell's text, as JSON.
	List
	// Vector has floats in its batch's Items: Nanoseconds of them, from the place Number.
	Vector
)

// A Value is a cell of a file that has types.
type Value struct {
	// Number is 1 or 0 for a Truth. For a Duration, and an Instant since 1970 began in UTC, it is seconds, to which Nanoseconds are added.
	Number      float64
	Nanoseconds int32
	// With a fifth field, Go would pass a Value through memory.
	Zone Zone
	Type Type
}

// A Zone is that of an Instant.
type Zone struct {
	// MinutesAhead is how far its own clock is ahead of UTC.
	MinutesAhead int16
	Zoning       cell.Zoning
}

// NumberOf returns a number of some type. It takes NaN for a missing cell.
func NumberOf(x float64, t Type) Value {
	if math.IsNaN(x) {
		return Value{}
	}
	return Value{Type: t, Number: x}
}

// HalfFloat returns the number that has some bits in IEEE 754's binary16.
func HalfFloat(bits uint16) float64 {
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

// IsNumber reports whether the value is a number of any type.
func (v Value) IsNumber() bool { return Number <= v.Type && v.Type <= Percentage }

// SecondsPerDay relates an Instant to a date, which is read in days.
const SecondsPerDay = 86400

// Quantity returns the value as a column of its own type reads it.
func (v Value) Quantity() float64 {
	if v.Type < Instant {
		return v.Number
	}
	x := v.Number + 1e-9*float64(v.Nanoseconds)
	if v.Type == Instant {
		return x / SecondsPerDay
	}
	return x
}

// TypeFor returns the type that a column of some style usually has, if it has one.
func TypeFor(style cell.Style) Type {
	switch {
	case style.IsDate:
		return Instant
	case cell.IsClockUnit(style.Unit):
		return Duration
	}
	return Number
}

// Spell appends the value as a CSV file would have it, for a column of categories or for a message.
func (v Value) Spell(dst []byte) []byte {
	switch v.Type {
	case Text, List, Vector:
		return dst
	case Float32:
		return strconv.AppendFloat(dst, v.Number, 'f', -1, 32)
	case Truth:
		return strconv.AppendBool(dst, v.Number != 0)
	case Instant:
		layout := time.RFC3339Nano
		if v.Zone.Zoning == cell.NoTimeOfDay {
			layout = time.DateOnly
		}
		return time.Unix(int64(v.Number), int64(v.Nanoseconds)).UTC().AppendFormat(dst, layout)
	case Duration:
		return v.spellDuration(dst)
	}
	if whole := int64(v.Number); float64(whole) == v.Number && cell.IsSmallWhole(v.Number) {
		return strconv.AppendInt(dst, whole, 10) // which is several times faster
	}
	return strconv.AppendFloat(dst, v.Number, 'f', -1, 64)
}

// spellDuration writes HH:MM:SS and any fraction, with a sign and any number of hours.
func (v Value) spellDuration(dst []byte) []byte {
	const secondsPerHour = 3600
	seconds, nanoseconds := int64(v.Number), int64(v.Nanoseconds)
	if seconds < 0 || nanoseconds < 0 {
		dst, seconds, nanoseconds = append(dst, '-'), -seconds, -nanoseconds
	}
	dst = fmt.Appendf(dst, "%02d", seconds/secondsPerHour)
	return time.Unix(seconds%secondsPerHour, nanoseconds).UTC().AppendFormat(dst, ":04:05.999999999")
}
