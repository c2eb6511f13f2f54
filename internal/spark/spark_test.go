package spark

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/testkit/testenv"
	"github.com/descent/descent/loss"
)

// A bench plays the launcher's part in this process. It answers in a random order,
// and at random leaves a group unmerged, as when a task has moved.
type bench struct {
	t       *testing.T
	random  *rand.Rand
	folder  string
	parts   []partition
	names   []string
	content [][]byte
	// staged has each partition's copy, which is named by its content.
	staged []string
	setups int
}

func (b *bench) write(name string, content []byte) {
	if err := os.WriteFile(filepath.Join(b.folder, name), content, 0o600); err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) find(paths []string) (matches []match) {
	for _, pattern := range paths {
		found, _ := filepath.Glob(pattern)
		for _, path := range found {
			m := match{Path: path, IsNamed: path == pattern}
			_ = filepath.Walk(path, func(path string, info os.FileInfo, _ error) error {
				if !info.IsDir() {
					m.Files = append(m.Files, entry{path, info.Size()})
				}
				return nil
			})
			slices.Reverse(m.Files)
			matches = append(matches, m)
		}
	}
	return matches
}

// load cuts and alters streamed text as Hadoop does, and deals out whole files backwards.
func (b *bench) load(streamed, whole []string, partSize int) {
	b.parts, b.names, b.content = nil, nil, nil
	add := func(p partition, name string, content []byte) {
		b.parts, b.names, b.content = append(b.parts, p), append(b.names, name), append(b.content, content)
	}
	for _, path := range streamed {
		text, _ := os.ReadFile(path)
		for start, end := 0, 0; start < len(text); start = end {
			for end = min(start+partSize, len(text)); end < len(text) && text[end-1] != '\n'; {
				end++
			}
			part := strings.ReplaceAll(strings.TrimPrefix(string(text[start:end]), "\uFEFF"), "\r\n", "\n")
			add(partition{path, int64(start), int64(end - start)}, path, []byte(strings.ToValidUTF8(part, "\uFFFD")))
		}
	}
	for _, path := range slices.Backward(whole) {
		content, _ := os.ReadFile(path)
		add(partition{}, path, content)
	}
}

func (b *bench) work(ctx context.Context, partition []string, frames ...[]byte) []byte {
	var in, out bytes.Buffer
	_ = writeFrames(&in, frames...)
	if err := Work(ctx, append([]string{filepath.Join(b.folder, fmt.Sprint("setup", b.setups))}, partition...), &in, &out); err != nil {
		b.t.Fatal(err)
	}
	return out.Bytes()
}

func (b *bench) call(ctx context.Context, c command, payload []byte, result any) (frames [][]byte, err error) {
	switch c["do"] {
	case "cores":
		*result.(*int) = 2
	case "find":
		*result.(*[]match) = b.find(c["paths"].([]string))
	case "peek":
		content, err := os.ReadFile(c["path"].(string))
		return [][]byte{content[:c["size"].(int64)]}, err
	case "load":
		b.load(c["streamed"].([]string), c["whole"].([]string), int(c["part_size"].(int64)))
		*result.(*[]partition) = b.parts
	case "stage":
		b.staged = nil
		for at, name := range b.names {
			content := append([]byte(c["heads"].(map[string]string)[name]), b.content[at]...)
			b.staged = append(b.staged, fmt.Sprintf("%x", sha256.Sum256(content)))
			b.write(b.staged[at], content)
		}
	case "share":
		b.setups++
		b.write(fmt.Sprint("setup", b.setups), payload)
	case "round":
		origins, size := result.(*[]origin), c["group"].(int)
		for _, group := range b.random.Perm((len(b.parts) + size - 1) / size) {
			var members [][]byte
			for at := group * size; at < min(len(b.parts), (group+1)*size); at++ {
				shards, _ := json.Marshal([]shard{{b.names[at], filepath.Join(b.folder, b.staged[at])}})
				members, *origins = append(members, b.work(ctx, []string{fmt.Sprint(at)}, payload, shards)), append(*origins, origin{"part", at})
			}
			if size > 1 && b.random.IntN(2) == 0 {
				*origins, members = append((*origins)[:len(frames)], origin{"group", group}), [][]byte{b.work(ctx, nil, members...)}
			}
			frames = append(frames, members...)
		}
	}
	return frames, nil
}

func onBench(t *testing.T, job Job, seed uint64) (Result, error) {
	return job.run(t.Context(), &bench{t: t, random: rand.New(rand.NewPCG(seed, 0)), folder: t.TempDir()})
}

// sortedTable has a late numeric column, two spellings of a town, and rows in order of label.
func sortedTable(note string) string {
	random, text := rand.New(rand.NewPCG(2, 2)), "Sales\nprice,town,advert,w,label\n"
	for i := range 600 {
		price := ""
		if i > 250 {
			price = fmt.Sprint(1000 + float64(i/200) + random.Float64())
		}
		text += fmt.Sprintf("%s,%s,\"w%d, w%d%sand w%d\",%d,%s\n", price, []string{"Oslo", "oslo", "Bonn", "Rome"}[random.IntN(3)+i/400],
			random.IntN(900), random.IntN(900)+i, note, random.IntN(900), random.IntN(3), []string{"a", "b", "c"}[i/200])
	}
	return text
}

func sortedRows(classes int) string {
	random, text := rand.New(rand.NewPCG(2, 2)), ""
	for i := range 900 {
		class := classes * i / 900
		text += fmt.Sprintf("%d %d:1 %d:%.3f %d:1 4000000000:%d\n", class, random.IntN(5)+class, 10+random.IntN(3000), random.Float64(), 4000+random.IntN(3000), i%7)
	}
	return text
}

func compareWithLocal(t *testing.T, job Job) Result {
	t.Helper()
	got, err := onBench(t, job, 0)
	if err != nil {
		t.Fatal(err)
	}
	data, err := datafile.ReadAll(t.Context(), job.Paths, job.Read)
	if err != nil {
		t.Fatal(err)
	}
	_, want, err := descent.Train(t.Context(), data, job.Fit)
	const rounding = 1 + 1e-7 // of a table's standardised values
	if f := got.Model.Fit; err != nil || !f.Converged || *f.LowerBound > want.Objective*rounding || *want.LowerBound > f.Objective*rounding ||
		f.Objective > *f.LowerBound*(1+descent.DefaultTolerance) || f.Features != want.Features || f.Rows != want.Rows || !slices.Equal(f.Classes, want.Classes) {
		t.Errorf("%+v\ngot  %+v\nwant %+v (error %v)", job, f, want, err)
	}
	if leftOut := block.Of(data).Notes().LeftOut; got.Notes.LeftOut != leftOut || got.Notes.Skipped != data.Skipped() {
		t.Errorf("it left out %q and skipped %d, not %q and %d", got.Notes.LeftOut, got.Notes.Skipped, leftOut, data.Skipped())
	}
	if table := block.Of(data).Schema().Coding().Table; table != nil && table.Notation != got.Model.Schema.Coding().Table.Notation {
		t.Errorf("the notation is not %v", table.Notation)
	}
	return got
}

func TestTheOptimumIsThatOfALocalRun(t *testing.T) {
	two, three, empty := testenv.File(t, sortedRows(2)), testenv.File(t, sortedRows(3)), testenv.File(t, "")
	weighed := datafile.Options{Weight: "w"}
	for _, job := range []Job{
		{Paths: []string{empty, two}},
		{Paths: []string{two}, Fit: descent.Options{Loss: loss.SquaredHinge{}, NoIntercept: true, Positive: "0"}},
		{Paths: []string{three}, Fit: descent.Options{Balanced: true, ClassWeights: map[string]float64{"+1": 3}}},
		{Paths: []string{three}, Fit: descent.Options{Loss: loss.Squared{}, Penalty: descent.L2(1e-2)}},
		{Paths: []string{testenv.File(t, sortedTable(" "))}, Read: weighed},
		{Paths: []string{testenv.File(t, sortedTable("\n"))}, Read: datafile.Options{Target: "price", HashBits: 8, Cross: [][2]string{{"town", "w"}}}},
	} {
		job.Partitions = 5
		compareWithLocal(t, job)
	}
}

func TestPublicSetsTakeFewRounds(t *testing.T) {
	for _, job := range []Job{
		{Paths: []string{testenv.Data(t, "libsvm/a9a")}, Partitions: 32},
		{Paths: []string{testenv.Data(t, "tables/adult.data")}, Partitions: 3, Read: datafile.Options{Target: "15"}},
	} {
		if fit := compareWithLocal(t, job).Model.Fit; fit.Passes > 12 {
			t.Errorf("%s takes %v rounds", job.Paths, fit.Passes)
		}
	}
}

func TestWhereAndWhenTasksRunChangesNothing(t *testing.T) {
	defer func(usual int) { mostDirect = usual }(mostDirect)
	mostDirect = 0
	job := Job{Paths: []string{testenv.File(t, sortedTable(" "))}, Read: datafile.Options{Ignore: []string{"advert"}}, Partitions: 10}
	first, err := onBench(t, job, 1)
	second, errSecond := onBench(t, job, 2)
	if err != nil || errSecond != nil || !slices.Equal(first.Model.Weights, second.Model.Weights) {
		t.Errorf("the weights differ (errors %v, %v)", err, errSecond)
	}
}

func TestABadLineIsShown(t *testing.T) {
	for text, want := range map[string]string{
		sortedRows(2) + "1 3:oops\n":          "The line is: 1 3:oops",
		"1 1:1\n0 2:x\n" + sortedRows(2):      "f line 2: the value",
		sortedTable(" ") + "1O2,Oslo,x,1,a\n": `column "price": "1O2" is not a number`,
		sortedTable(" ") + "1,\"Oslo,x,1,a\n": "never closed",
	} {
		path := testenv.File(t, text)
		if _, err := onBench(t, Job{Paths: []string{path}, Partitions: 4}, 0); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), path) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestReadingOptionsReachTheWorkers(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	table := "x,town,label\n"
	for i := range 400 {
		x := fmt.Sprintf("%.2f", 50+float64(i%2)+random.NormFloat64())
		if i%9 == 0 {
			x = "-200"
		}
		table += fmt.Sprintf("%s,t%d,%d\n", x, random.IntN(4), i%2)
	}
	for _, read := range []datafile.Options{{Missing: []string{"-200,none"}}, {Missing: []string{"-200"}, NoScale: true}} {
		compareWithLocal(t, Job{Paths: []string{testenv.File(t, table)}, Read: read, Partitions: 3})
	}
}

// The default penalty and the task come from the merged labels, however many differ.
func TestAContinuousTargetIsARegression(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	var rows strings.Builder
	for range 5000 {
		x := random.NormFloat64()
		fmt.Fprintf(&rows, "%.6f 1:%.4f\n", 1000+x+random.NormFloat64(), x)
	}
	if fit := compareWithLocal(t, Job{Paths: []string{testenv.File(t, rows.String())}, Partitions: 3}).Model.Fit; fit.L2 != 1./5000 || fit.Classes != nil {
		t.Errorf("λ is %v, with %d classes", fit.L2, len(fit.Classes))
	}
}

func TestWhatSparkCannotFitIsRefused(t *testing.T) {
	for _, opts := range []descent.Options{
		{Loss: loss.Hinge{}},
		{Loss: &loss.Poisson{}},
		{Loss: loss.Huber{Delta: 1}},
		{Penalty: descent.L2(0)},
		{Penalty: descent.C(0)},
		{Penalty: descent.L2(1).WithL1(1)},
	} {
		if err := (Job{Fit: opts}).Check(); !errors.Is(err, descent.ErrOptions) {
			t.Errorf("%+v: got %v", opts, err)
		}
	}
	_, err := onBench(t, Job{Paths: []string{testenv.File(t, "a 1:1\nb 2:1\n")}, Fit: descent.Options{Task: descent.Regress}, Partitions: 2}, 0)
	if err == nil || !strings.Contains(err.Error(), `the label "a" is not a number`) {
		t.Errorf("words in a regression: got %v", err)
	}
}
