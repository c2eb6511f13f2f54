//go:build linux

package cli

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/ulikunitz/xz"
	"github.com/xuri/excelize/v2"

	"github.com/descent/descent/internal/testkit/testenv"
)

const smallCap = 64 // MiB

// runUnderCap runs a command, and fails the test if its peak of memory passes the cap.
func runUnderCap(t *testing.T, mebibytes int, args ...string) (messages string, err error) {
	t.Helper()
	if testing.Short() {
		t.Skip("the race detector's own memory is beyond the cap")
	}
	var stderr bytes.Buffer
	c := exec.Command("descent", append(args, "--memory", fmt.Sprint(mebibytes, "MiB"))...)
	c.Stderr = &stderr
	if err := c.Start(); err != nil {
		t.Fatal(err)
	}
	peak := 0 // KiB
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.Process.Pid))
		found := highWater.FindSubmatch(status)
		if found == nil {
			break
		}
		peak, _ = strconv.Atoi(string(found[1]))
		time.Sleep(time.Millisecond)
	}
	err = c.Wait()
	if peak > mebibytes<<10 {
		t.Errorf("%s: a peak of %d MiB under a cap of %d", args[0], peak>>10, mebibytes)
	}
	return stderr.String(), err
}

var advisedCap = regexp.MustCompile(`Give at least --memory (\d+)MiB`)

// followAdvice expects a command to be refused under the small cap, and to work under the one that it advises.
func followAdvice(t *testing.T, args ...string) {
	t.Helper()
	messages, err := runUnderCap(t, smallCap, args...)
	advice := advisedCap.FindStringSubmatch(messages)
	if err == nil || advice == nil {
		t.Fatalf("no cap was advised: %v: %s", err, messages)
	}
	advised, _ := strconv.Atoi(advice[1])
	if later, err := runUnderCap(t, advised, args...); err != nil {
		t.Errorf("first: %sthen: %s", messages, later)
	}
}

// trainingOn writes a file, and returns the arguments for a rough fit of it.
func trainingOn(t *testing.T, content []byte) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{"train", path, "--tol", "0.5", "-o", path + ".model"}
}

func compressedBy[W io.WriteCloser](t *testing.T, text []byte, newWriter func(io.Writer) (W, error)) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := newWriter(&out)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := w.Write(text); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestALineOf300MBIsRefusedWithinTheCap(t *testing.T) {
	megabyte := compressedBy(t, bytes.Repeat([]byte("a"), 1e6), func(w io.Writer) (*gzip.Writer, error) { return gzip.NewWriterLevel(w, 1) })
	messages, err := runUnderCap(t, smallCap, trainingOn(t, bytes.Repeat(megabyte, 300))...)
	if err == nil || !strings.Contains(messages, "line 1: the line is longer than the limit of 256 MiB") {
		t.Errorf("got %v: %s", err, messages)
	}
}

func TestTheCapAdvisedForLongLinesIsEnoughForLaterAndLongerOnes(t *testing.T) {
	text := bytes.Repeat([]byte("1 1:1\n0 2:1\n"), 50_000)
	for _, entries := range []int{100_000, 400_000, 400_000} {
		text = append(text, '1')
		for index := range entries {
			text = fmt.Appendf(text, " %d:1", index+1)
		}
		text = append(text, '\n')
	}
	followAdvice(t, trainingOn(t, text)...)
}

func TestTheCapAdvisedForAWindowIsEnough(t *testing.T) {
	text := bytes.Repeat([]byte("1 1:1 2:0.5\n0 2:1 3:0.25\n"), 20_000)
	for name, pack := range map[string]func(window int) []byte{
		"xz": func(window int) []byte { return compressedBy(t, text, xz.WriterConfig{DictCap: window}.NewWriter) },
		"zstd": func(window int) []byte {
			return compressedBy(t, text, func(w io.Writer) (*zstd.Encoder, error) { return zstd.NewWriter(w, zstd.WithWindowSize(window)) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			ordinary, large := pack(8<<20), pack(64<<20)
			if messages, err := runUnderCap(t, smallCap, trainingOn(t, slices.Concat(ordinary, ordinary))...); err != nil {
				t.Errorf("an ordinary window: %s", messages)
			}
			followAdvice(t, trainingOn(t, slices.Concat(large, ordinary))...)
		})
	}
}

func TestTheCapAdvisedForACSVOf100000ColumnsIsEnough(t *testing.T) {
	const columns, rows = 100_000, 8
	random := rand.New(rand.NewPCG(1, 2))
	text := []byte("label")
	for column := range columns {
		text = fmt.Appendf(text, ",c%d", column)
	}
	for row := range rows {
		text = fmt.Appendf(text, "\n%d", row%2)
		for range columns {
			text = fmt.Appendf(text, ",%d", random.IntN(100))
		}
	}
	followAdvice(t, trainingOn(t, text)...)
}

func TestTheCapAdvisedForParquetOf300ColumnsIsEnough(t *testing.T) {
	const columns, rows = 300, 12_000
	schema := parquet.Group{"label": parquet.Leaf(parquet.DoubleType)}
	for column := range columns {
		schema[fmt.Sprint("c", column)] = parquet.Leaf(parquet.DoubleType)
	}
	var out bytes.Buffer
	w := parquet.NewWriter(&out, parquet.NewSchema("table", schema))
	random, row := rand.New(rand.NewPCG(1, 2)), make(parquet.Row, len(schema))
	for range rows {
		for column := range row {
			row[column] = parquet.DoubleValue(random.Float64()).Level(0, 0, column)
		}
		if _, err := w.WriteRows([]parquet.Row{row}); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	followAdvice(t, trainingOn(t, out.Bytes())...)
}

func TestTheCapAdvisedForAHugeParquetValueIsEnough(t *testing.T) {
	type document struct {
		Text  string  `parquet:"text,dict"`
		X     float64 `parquet:"x"`
		Label bool    `parquet:"label"`
	}
	huge := strings.Repeat("x", 2<<20)
	var documents []document
	for i := range 40 {
		documents = append(documents, document{huge, float64(i % 7), i%2 == 0})
	}
	var out bytes.Buffer
	if err := parquet.Write(&out, documents, parquet.Compression(&parquet.Zstd)); err != nil {
		t.Fatal(err)
	}
	followAdvice(t, trainingOn(t, out.Bytes())...)
}

func TestTheCapAdvisedForAWorkbookIsEnough(t *testing.T) {
	book := excelize.NewFile()
	for row := range 30_000 {
		cells := []any{row % 7, fmt.Sprint("note ", row, strings.Repeat(" and more", 100)), row%2 == 0}
		if row == 0 {
			cells = []any{"x", "note", "label"}
		}
		if err := book.SetSheetRow("Sheet1", fmt.Sprint("A", row+1), &cells); err != nil {
			t.Fatal(err)
		}
	}
	file, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	followAdvice(t, append(trainingOn(t, file.Bytes()), "--ignore", "note")...)
}

func TestASearchOfExpansionsKeepsToTheCap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	table := []byte("a,b,c,d,y\n")
	for range 60_000 {
		a, b, c, d := random.Float64(), random.Float64(), random.Float64(), random.Float64()
		table = fmt.Appendf(table, "%.2f,%.2f,%.2f,%.2f,%.2f\n", a, b, c, d, a*a+b*c+c*d+a*d+random.NormFloat64()/2)
	}
	args := trainingOn(t, table)
	data, model := args[1], args[slices.Index(args, "-o")+1]
	for _, args := range [][]string{append([]string{"tune", "--folds", "3"}, append(args[1:], "--tol", "0.01")...), {"eval", model, data}} {
		if messages, err := runUnderCap(t, smallCap+16, args...); err != nil {
			t.Fatal(messages)
		}
	}
	if !bytes.Contains(run(t, "descent", "inspect", model), []byte("a pair")) {
		t.Error("no pair was kept")
	}
}

func TestTheFirstAdviceIsEnoughForASearch(t *testing.T) {
	var table strings.Builder
	table.WriteString("text,label\n")
	for i := range 3000 {
		fmt.Fprintf(&table, "w%d w%d w%d w%d of the w%d,c%d\n", i%40, 100+i%1499, 2000+i%1399, 4000+i%1297, 6000+i%1201, i%40)
	}
	for _, first := range []int{40, smallCap} {
		args := []string{"tune", testenv.File(t, table.String()), "--target", "label", "--text", "text", "-o", filepath.Join(t.TempDir(), "model"), "--expand", "none", "--tol", "0.01"}
		messages, _ := runUnderCap(t, first, args...)
		advice := advisedCap.FindStringSubmatch(messages)
		if advice == nil {
			t.Fatalf("no cap was advised under %d MiB: %s", first, messages)
		}
		advised, _ := strconv.Atoi(advice[1])
		if later, err := runUnderCap(t, advised, args...); err != nil {
			t.Errorf("first: %sthen: %s", messages, later)
		}
	}
}

func TestAKinkedLossTakesNoMorePassesUnderATightCap(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var rows strings.Builder
	for range 1500 {
		shared := rng.NormFloat64()
		fmt.Fprint(&rows, math.Copysign(1, shared+rng.NormFloat64()))
		for j := range 700 {
			fmt.Fprintf(&rows, " %d:%.2f", j+1, shared+rng.NormFloat64()/4)
		}
		rows.WriteString("\n")
	}
	args := []string{testenv.File(t, rows.String()), "--loss", "hinge", "--l1", "1e-3", "-o", filepath.Join(t.TempDir(), "model")}
	free, capped := train(t, args...), train(t, append(args, "--memory", fmt.Sprint(smallCap, "MiB"))...)
	if capped.Passes > 2*free.Passes {
		t.Errorf("%v passes under the cap, and %v without", capped.Passes, free.Passes)
	}
}

// The kernel's whole matrix would take 4 GB.
func TestAKernelKeepsToTheCap(t *testing.T) {
	messages, err := runUnderCap(t, 128, "train", testenv.Data(t, "libsvm/a9a"), "--kernel", "rbf", "--gamma", "0.05", "-o", filepath.Join(t.TempDir(), "m"))
	if err != nil || messages != "" { // a fit that is not proven warns
		t.Errorf("got %v: %s", err, messages)
	}
}

func TestManyLabelsKeepToTheCap(t *testing.T) {
	args := []string{"train", testenv.Data(t, "text/cooking.stackexchange.txt"), "-o", filepath.Join(t.TempDir(), "m")}
	if messages, err := runUnderCap(t, smallCap, args...); err == nil || !strings.Contains(messages, "outgrown the memory") {
		t.Errorf("got %v: %s", err, messages)
	}
	if messages, err := runUnderCap(t, 96, args...); err != nil {
		t.Error(messages)
	}
}
