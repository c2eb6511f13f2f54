package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/read/records"
)

// A row has a column for each encoding.
type row struct {
	Plain    float64  `parquet:"plain"`
	Split    float64  `parquet:"split,split"`
	Optional *float64 `parquet:"optional,optional"`
	Delta    int64    `parquet:"delta,delta"`
	Flag     bool     `parquet:"flag"`
	Listed   *string  `parquet:"listed,optional,dict"`
	Prefixed string   `parquet:"prefixed,delta"`
	Text     string   `parquet:"text"`
}

var codecs = []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Lz4Raw, &parquet.Brotli}

// sample returns a file, and its cells as text.
func sample(t *testing.T, rows int, options ...parquet.WriterOption) (file []byte, cells []string) {
	t.Helper()
	var out bytes.Buffer
	w := parquet.NewGenericWriter[row](&out, options...)
	for i := range rows {
		r := row{Plain: float64(i), Split: float64(-i - 1), Delta: int64(i * i), Flag: i%3 == 0, Prefixed: fmt.Sprint("item", i), Text: strings.Repeat("x", i%5)}
		optional, listed := "", ""
		if i%4 != 1 {
			optional, listed = strconv.Itoa(2*i), fmt.Sprint("kind", i/10%7)
			r.Optional, r.Listed = new(float64(2*i)), &listed
		}
		cells = append(cells, strconv.Itoa(i), strconv.Itoa(-i-1), optional, strconv.Itoa(i*i), strconv.FormatBool(r.Flag), listed, r.Prefixed, r.Text)
		if _, err := w.Write([]row{r}); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), cells
}

type copier struct{ cells *[]string }

func (c copier) Deliver(int) error { return nil }

func (c copier) Work(b *records.Batch) error {
	for row := range b.Len() {
		for column := range b.Names {
			*c.cells = append(*c.cells, string(b.Raw(row, column)))
		}
	}
	return nil
}

func readCells(t *testing.T, file []byte, store *spill.Store) (cells []string, err error) {
	table, err := Open("file", bytes.NewReader(file), int64(len(file)), 1, store)
	if err != nil {
		return nil, err
	}
	err = table.Each(t.Context(), slices.Repeat([]bool{true}, len(table.columns)), func() records.Worker { return copier{&cells} })
	return cells, err
}

func TestEveryCodecAndEncodingGivesTheCellsThatWereWritten(t *testing.T) {
	for _, codec := range codecs {
		for version := 1; version <= 2; version++ {
			file, want := sample(t, 700, parquet.Compression(codec), parquet.DataPageVersion(version), parquet.PageBufferSize(1000), parquet.MaxRowsPerRowGroup(400))
			if got, err := readCells(t, file, nil); err != nil || !slices.Equal(got, want) {
				t.Errorf("%v, version %d: %d cells, %v", codec, version, len(got), err)
			}
		}
	}
}

// damage changes a few bytes, puts a huge number in some place, or cuts a part out.
func damage(file []byte, random *rand.Rand) []byte {
	file = slices.Clone(file)
	at := random.IntN(len(file))
	switch random.IntN(5) {
	case 0:
		for range 1 + random.IntN(4) {
			file[random.IntN(len(file))] = byte(random.Uint32())
		}
	case 1:
		file[at] ^= 1 << random.IntN(8)
	case 2:
		copy(file[at:], binary.AppendUvarint(nil, 1<<(24+random.IntN(9))-2))
	case 3:
		copy(file[at:], binary.AppendUvarint([]byte{0xfc}, 1<<(20+random.IntN(11)))) // a list of so many structs
	default:
		file = slices.Delete(file, at, min(len(file), at+1+random.IntN(40)))
	}
	return file
}

// Damage must end in an error that says so, or else in no more cells than there were.
func TestDamagedFilesAreNamed(t *testing.T) {
	const rows, copiesOfEach = 24, 400
	random := rand.New(rand.NewPCG(11, 5))
	refused := 0
	for _, codec := range codecs {
		for version := 1; version <= 2; version++ {
			sound, cells := sample(t, rows, parquet.Compression(codec), parquet.DataPageVersion(version))
			for k := range copiesOfEach {
				got, err := readCells(t, damage(sound, random), spill.NewStore("", 64<<20))
				if err != nil {
					refused++
				}
				// A changed byte may happen to name another codec.
				if len(got) > len(cells) || err != nil && !strings.Contains(err.Error(), "damaged") && !strings.Contains(err.Error(), "not supported") {
					t.Errorf("%v, version %d, copy %d: %d cells, %v", codec, version, k, len(got), err)
				}
			}
		}
	}
	if refused < len(codecs)*copiesOfEach/2 {
		t.Errorf("only %d copies were refused", refused)
	}
}

func TestListsAndStructs(t *testing.T) {
	type item struct {
		X    *int64   `parquet:"x,optional"`
		Tags []string `parquet:"tags,list"`
	}
	type order struct {
		Item  *item   `parquet:"item,optional"`
		Sizes []int32 `parquet:"sizes"`
	}
	orders := []order{{&item{new(int64(2)), []string{"a", `"b"`}}, []int32{1}}, {nil, nil}, {&item{}, []int32{3, 4, 5}}}
	var out bytes.Buffer
	if err := parquet.Write(&out, slices.Repeat(orders, 1000), parquet.PageBufferSize(100)); err != nil {
		t.Fatal(err)
	}
	want := slices.Repeat([]string{"2", `["a","\"b\""]`, "[1]", "", "", "", "", "", "[3,4,5]"}, 1000)
	if got, err := readCells(t, out.Bytes(), nil); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %.9q, %v", got[:min(9, len(got))], err)
	}
}
