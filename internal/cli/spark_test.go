//go:build linux

package cli

import (
	"bytes"
	"encoding/json"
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

func onSpark(t *testing.T, master string, args ...string) (c *exec.Cmd, out *bytes.Buffer) {
	if testing.Short() {
		t.Skip("Spark is slow to start")
	}
	submit := testenv.Need(t, "DESCENT_SPARK_SUBMIT", "the program spark-submit")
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
	c, out := onSpark(t, "local-cluster[2,1,1024]", data, "--target", "15", "-o", model, "--partitions", "3", "--spark-log", log)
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
	c, out := onSpark(t, "local[2]", folder, "-o", model)
	expectLocalOptimum(t, c, out, train(t, append(files, "-o", model+"2")...))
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
