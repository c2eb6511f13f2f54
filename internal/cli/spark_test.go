//go:build linux

package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/descent/descent/internal/testkit/testenv"
)

// The variables that name each version's spark-submit.
const spark4, spark35 = "DESCENT_SPARK_SUBMIT", "DESCENT_SPARK35_SUBMIT"

func needSpark(t *testing.T, version string) (submit string) {
	if testing.Short() {
		t.Skip("Spark is slow to start")
	}
	return testenv.Need(t, version, "the program spark-submit")
}

func onSpark(t *testing.T, version, master string, args ...string) (c *exec.Cmd, out *bytes.Buffer) {
	submit := needSpark(t, version)
	args = append([]string{"spark", "--json", "--spark-submit", submit, "--master", master}, args...)
	c, out = exec.CommandContext(t.Context(), "descent", append(args, "--", "--conf", "spark.ui.enabled=false")...), &bytes.Buffer{}
	c.Env, c.Stdout, c.Stderr = append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1"), out, out
	if err := c.Start(); err != nil {
		t.Fatal(err)
	}
	return c, out
}

func expectLocalOptimum(t *testing.T, c *exec.Cmd, out *bytes.Buffer, local outcome) {
	t.Helper()
	var got outcome
	if err := c.Wait(); err != nil || json.Unmarshal(out.Bytes(), &got) != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if !got.Converged || got.LowerBound > local.Objective*(1+1e-7) || got.Objective > local.Objective*(1+1e-4) {
		t.Errorf("%+v on Spark, %+v locally", got, local)
	}
}

// executorUnder returns an executor that descends from a process, or 0.
func executorUnder(pid int) int {
	lists, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, list := range lists {
		if line, _ := os.ReadFile(list); !bytes.Contains(line, []byte("CoarseGrainedExecutorBackend")) {
			continue
		}
		executor, _ := strconv.Atoi(filepath.Base(filepath.Dir(list)))
		for ancestor := executor; ancestor > 1; {
			status, _ := os.ReadFile("/proc/" + strconv.Itoa(ancestor) + "/status")
			_, rest, _ := strings.Cut(string(status), "PPid:\t")
			parent, _, _ := strings.Cut(rest, "\n")
			if ancestor, _ = strconv.Atoi(parent); ancestor == pid {
				return executor
			}
		}
	}
	return 0
}

func TestSparkOutlivesAnExecutor(t *testing.T) {
	data, folder := testenv.Data(t, "tables/adult.data"), t.TempDir()
	model, log := filepath.Join(folder, "m"), filepath.Join(folder, "log")
	c, out := onSpark(t, spark4, "local-cluster[2,1,1024]", data, "--target", "15", "-o", model, "--partitions", "3", "--spark-log", log)
	executor := 0
	for start := time.Now(); executor == 0 && time.Since(start) < 2*time.Minute; time.Sleep(20 * time.Millisecond) {
		if text, _ := os.ReadFile(log); bytes.Contains(text, []byte("Job 8 finished")) { // some rounds into the fit
			executor = executorUnder(c.Process.Pid)
		}
	}
	if executor == 0 || syscall.Kill(executor, syscall.SIGKILL) != nil {
		t.Errorf("no executor was killed")
	}
	expectLocalOptimum(t, c, out, train(t, data, "--target", "15", "-o", model))
	if text, _ := os.ReadFile(log); !bytes.Contains(text, []byte("Lost executor")) {
		t.Error("Spark did not lose the executor")
	}
}

func TestSparkReadsAFolderOfParquet(t *testing.T) {
	type row struct {
		X float64 `parquet:"x; rm -r $HOME"`
		Y float64 `parquet:"y"`
	}
	folder, parts := filepath.Join(t.TempDir(), "a, b $(c)"), [][]row{{{1, 3.5}, {2, 4}}, {}, {{3, 7.5}, {5, 9}}}
	model, files := filepath.Join(t.TempDir(), "m"), []string(nil)
	for k, rows := range parts {
		files = append(files, filepath.Join(folder, "part-"+strconv.Itoa(k)))
		if os.MkdirAll(folder, 0o700) != nil || parquet.WriteFile(files[k], rows) != nil {
			t.Fatal("cannot write", files[k])
		}
	}
	c, out := onSpark(t, spark4, "local[2]", folder, "-o", model)
	expectLocalOptimum(t, c, out, train(t, append(files, "-o", model+"2")...))
}

// salesByRegion has quotes, line breaks and missing cells, and a region that Spark must escape in a folder's name.
func salesByRegion() string {
	random, text := rand.New(rand.NewPCG(7, 7)), "id,price,sold,note,label,region\n"
	notes := []string{`"said ""no"", twice"`, "\"two\nlines\"", `"a\b, c"`, "plain", ""}
	for id := range 400 {
		price, note, region := 10+40*random.Float64(), random.IntN(len(notes)), random.IntN(4)
		label := []string{"kept", "returned"}[min(1, (int(price)+5*note+9*region+random.IntN(30))/65)]
		text += fmt.Sprintf("%d,%.2f,2024-%02d-%02d,%s,%s,%s\n", id, price, 1+random.IntN(12), 1+random.IntN(28), notes[note], label,
			[]string{"north", "south", `"a/b, {c}"`, ""}[region])
	}
	return text
}

// predictions returns the last column of predict's output, by id.
func predictions(t *testing.T, model, data string) map[string]float64 {
	byID := map[string]float64{}
	for _, row := range cells(t, run(t, "descent", "predict", model, data, "--keep", "id"))[1:] {
		value, err := strconv.ParseFloat(row[len(row)-1], 64)
		if err != nil {
			t.Fatal(err)
		}
		byID[row[0]] = value
	}
	return byID
}

func TestWhatSparkWritesIsRead(t *testing.T) {
	submit := needSpark(t, spark4)
	needSpark(t, spark35)
	plain := testenv.File(t, salesByRegion())
	folder := filepath.Dir(plain)
	t.Setenv("SPARK_LOCAL_IP", "127.0.0.1")
	run(t, "env", "PATH="+filepath.Dir(submit)+":"+os.Getenv("PATH"),
		submit, "--master", "local[1]", "--conf", "spark.ui.enabled=false", "testdata/spark_writes.py", plain)

	model, flags := filepath.Join(folder, "m"), []string{"--ignore", "id", "--tol", "1e-10"}
	local := train(t, append(flags, plain, "-o", model)...)
	want := predictions(t, model, plain)
	expectPredictions := func(model, data string) {
		got := predictions(t, model, data)
		for id := range want {
			if len(got) != len(want) || math.Abs(got[id]-want[id]) > 1e-4 {
				t.Fatalf("%s on %s: row %s of %d gets %v, not %v", model, data, id, len(got), got[id], want[id])
			}
		}
	}
	for _, form := range []string{"parquet", "parted", "csv", "json"} {
		data := filepath.Join(folder, form)
		train(t, append(flags, data, "-o", data+".model")...)
		expectPredictions(data+".model", plain)
		expectPredictions(model, data)
	}

	t.Run("by Spark 3.5, under a long TMPDIR", func(t *testing.T) {
		long := filepath.Join(folder, strings.Repeat("t", 101))
		if err := os.Mkdir(long, 0o700); err != nil {
			t.Fatal(err)
		}
		t.Setenv("TMPDIR", long)
		// With this many partitions the files are first cut into parts, and then shipped whole for their line breaks.
		c, out := onSpark(t, spark35, "local[2]", append(flags, filepath.Join(folder, "parted"), "--partitions", "6", "-o", model+"2")...)
		expectLocalOptimum(t, c, out, local)
	})
	expectPredictions(model+"2", plain)
}

func TestSparkThatIsNotThere(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || listener.Close() != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"cannot find nowhere":     {"--spark-submit", "nowhere"},
		"cannot reach the master": {"--spark-submit", "false", "--master", "spark://" + listener.Addr().String()},
		"spark-submit ended":      {"--spark-submit", "false"},
		"hinge loss is not":       {"--loss", "hinge"},
		"--l1 is not":             {"--l1", "0.1"},
	} {
		out, err := exec.Command("descent", append([]string{"spark", "data", "-o", filepath.Join(t.TempDir(), "m")}, args...)...).CombinedOutput()
		if err == nil || !bytes.Contains(out, []byte(want)) {
			t.Errorf("got %s, want %s", out, want)
		}
	}
}
