package parquet

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// oneValue returns a file with one row of one column, called c.
func oneValue(t *testing.T, node parquet.Node, v parquet.Value) []byte {
	t.Helper()
	var out bytes.Buffer
	w := parquet.NewWriter(&out, parquet.NewSchema("", parquet.Group{"c": node}), parquet.KeyValueMetadata("key", "value"))
	if _, err := w.WriteRows([]parquet.Row{{v.Level(0, 0, 0)}}); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestDecimalsAreExactInEveryPhysicalType(t *testing.T) {
	twoTo64 := []byte{1, 0, 0, 0, 0, 0, 0, 0, 0}
	for want, file := range map[string][]byte{
		"-12.34":                oneValue(t, parquet.Decimal(2, 9, parquet.Int32Type), parquet.Int32Value(-1234)),
		"999999999999999999":    oneValue(t, parquet.Decimal(0, 18, parquet.Int64Type), parquet.Int64Value(999999999999999999)),
		"-2":                    oneValue(t, parquet.Decimal(0, 38, parquet.ByteArrayType), parquet.ByteArrayValue([]byte{0xfe})),
		"18446744073709551616":  oneValue(t, parquet.Decimal(0, 38, parquet.ByteArrayType), parquet.ByteArrayValue(twoTo64)),
		"9223372036854775808":   oneValue(t, parquet.Decimal(0, 38, parquet.ByteArrayType), parquet.ByteArrayValue([]byte{0, 0x80, 0, 0, 0, 0, 0, 0, 0})),
		"-18446744073709551615": oneValue(t, parquet.Decimal(0, 20, parquet.FixedLenByteArrayType(9)), parquet.FixedLenByteArrayValue([]byte{0xff, 0, 0, 0, 0, 0, 0, 0, 1})),
	} {
		if got, err := readCells(t, file, nil); err != nil || !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, %v; want %s", got, err, want)
		}
	}
}

func marshal(t *testing.T, v any) []byte {
	t.Helper()
	data, err := thrift.Marshal(new(thrift.CompactProtocol), v)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// split returns a file's pages and its footer.
func split(t *testing.T, file []byte) (body []byte, footer *format.FileMetaData) {
	t.Helper()
	end := len(file) - 8
	start := end - int(binary.LittleEndian.Uint32(file[end:]))
	footer = new(format.FileMetaData)
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), file[start:end], footer); err != nil {
		t.Fatal(err)
	}
	return file[:start], footer
}

func join(body, footer []byte, magic string) []byte {
	return slices.Concat(body, footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(magic))
}

func TestEmptyPagesAreSteppedOver(t *testing.T) {
	for _, header := range []format.PageHeader{
		{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{Encoding: format.RLEDictionary})},
		{Type: format.DataPageV2, DataPageHeaderV2: thrift.New(format.DataPageHeaderV2{Encoding: format.DeltaBinaryPacked})},
	} {
		var out bytes.Buffer
		type row struct{ C *int64 }
		if err := parquet.Write(&out, []row{{new(int64(7))}, {nil}}, parquet.Compression(&parquet.Snappy)); err != nil {
			t.Fatal(err)
		}
		body, footer := split(t, out.Bytes())
		empty := marshal(t, &header)
		m := &footer.RowGroups[0].Columns[0].MetaData
		m.TotalCompressedSize += int64(len(empty))
		file := join(slices.Insert(slices.Clone(body), int(m.DataPageOffset), empty...), marshal(t, footer), "PAR1")
		if got, err := readCells(t, file, nil); err != nil || !slices.Equal(got, []string{"7", ""}) {
			t.Errorf("%v: got %q, %v", header.Type, got, err)
		}
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	sound := oneValue(t, parquet.Int(32), parquet.Int32Value(1))
	changed := func(change func(*format.ColumnChunk)) []byte {
		body, footer := split(t, sound)
		change(&footer.RowGroups[0].Columns[0])
		return join(body, marshal(t, footer), "PAR1")
	}
	body, footer := split(t, sound)
	plain := marshal(t, footer)
	const lzo, hadoopLZ4 = 3, 5
	for name, file := range map[string][]byte{
		"LZO":               changed(func(c *format.ColumnChunk) { c.MetaData.Codec = lzo }),
		"Hadoop's LZ4":      changed(func(c *format.ColumnChunk) { c.MetaData.Codec = hadoopLZ4 }),
		"other files":       changed(func(c *format.ColumnChunk) { c.FilePath = "part-0.parquet" }),
		"key with no value": join(body, bytes.Replace(plain, []byte("\x18\x05value"), nil, 1), "PAR1"),
		"encrypted":         join(body, plain, "PARE"),
	} {
		_, err := readCells(t, file, nil)
		if err == nil || !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), "not supported") || strings.Contains(err.Error(), "damaged") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
