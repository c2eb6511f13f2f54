package parquet

import (
	"encoding/base64"
	"time"
	_ "time/tzdata" // Windows and small containers have no zones of their own

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"
)

// Parquet has no type for a duration, and no place for a timestamp's zone. PyArrow, pandas and
// Polars keep both in a copy of their Arrow schema, which is defined by Arrow's Message.fbs and Schema.fbs.

// An arrowType is what that adds to a column's type.
type arrowType struct {
	durationUnit time.Duration // or 0
	zone         *time.Location
}

// The places of the fields that are needed, in a FlatBuffers table's index, and the numbers of two types.
const (
	messageHeader, schemaFields                       = 8, 6
	fieldName, fieldTypeNumber, fieldType, fieldParts = 4, 8, 10, 14
	durationUnit, timestampZone                       = 4, 6
	timestampNumber, durationNumber                   = 10, 18
)

// arrowTypes returns them by column.
func arrowTypes(file *parquet.File) map[string]arrowType {
	const prefix = 8 // a marker, and a length
	stored, _ := file.Lookup("ARROW:schema")
	message, err := base64.StdEncoding.DecodeString(stored)
	if err != nil || len(message) <= prefix || message[0] != 0xff {
		return nil
	}
	types := map[string]arrowType{}
	root := flatTable{flatbuffers.Table{Bytes: message[prefix:], Pos: flatbuffers.GetUOffsetT(message[prefix:])}}
	root.table(messageHeader).addFields(schemaFields, "", types)
	return types
}

type flatTable struct{ flatbuffers.Table }

func (t flatTable) table(field flatbuffers.VOffsetT) *flatTable {
	inner := new(flatTable)
	t.Union(&inner.Table, flatbuffers.UOffsetT(t.Offset(field)))
	return inner
}

func (t flatTable) text(field flatbuffers.VOffsetT) string {
	if t.Offset(field) == 0 {
		return ""
	}
	return string(t.ByteVector(t.Pos + flatbuffers.UOffsetT(t.Offset(field))))
}

func (t flatTable) addFields(list flatbuffers.VOffsetT, prefix string, types map[string]arrowType) {
	offset := flatbuffers.UOffsetT(t.Offset(list))
	for k := 0; offset > 0 && k < t.VectorLen(offset); k++ {
		field := flatTable{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(t.Vector(offset) + 4*flatbuffers.UOffsetT(k))}}
		switch name := prefix + field.text(fieldName); field.GetByteSlot(fieldTypeNumber, 0) {
		case durationNumber:
			units := []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}
			types[name] = arrowType{durationUnit: units[field.table(fieldType).GetInt16Slot(durationUnit, 1)]}
		case timestampNumber:
			types[name] = arrowType{zone: zoneCalled(field.table(fieldType).text(timestampZone))}
		default:
			field.addFields(fieldParts, name+".", types)
		}
	}
}

// zoneCalled takes a name such as Europe/Oslo or +05:30. It returns nil for UTC, and for a name that is unknown.
func zoneCalled(name string) *time.Location {
	if fixed, err := time.ParseInLocation("-07:00", name, time.UTC); err == nil {
		return fixed.Location()
	}
	if zone, _ := time.LoadLocation(name); zone != time.UTC {
		return zone
	}
	return nil
}
