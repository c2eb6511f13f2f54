//go:build linux

package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/descent/descent"
)

// sortedRows writes a LIBSVM file of three classes in turn.
func sortedRows(t *testing.T, rows, length int) string {
	var out bytes.Buffer
	random := rand.New(rand.NewPCG(3, 3))
	for i := range rows {
		class := 3 * i / rows
		out.WriteString(strconv.Itoa(class))
		for k := range length {
			fmt.Fprintf(&out, " %d:0.%d", 40*k+random.IntN(38)+class, 1+random.IntN(3))
		}
		out.WriteByte('\n')
	}
	path := filepath.Join(t.TempDir(), "rows")
	if err := os.WriteFile(path, out.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

type outcome struct {
	Objective  float64
	LowerBound float64 `json:"lower_bound"`
	Converged  bool
	Passes     float64
	peak       int // KiB
}

var highWater = regexp.MustCompile(`VmHWM:\s*(\d+)`)

func train(t *testing.T, args ...string) (r outcome) {
	t.Helper()
	var out, messages bytes.Buffer
	c := exec.Command("descent", append([]string{"train", "--json"}, args...)...)
	c.Stdout, c.Stderr = &out, &messages
	if err := c.Start(); err != nil {
		t.Fatal(err)
	}
	for { // rusage would count this process too, from before the exec
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.Process.Pid))
		found := highWater.FindSubmatch(status)
		if found == nil {
			break
		}
		r.peak, _ = strconv.Atoi(string(found[1]))
		time.Sleep(2 * time.Millisecond)
	}
	if err := c.Wait(); err != nil || json.Unmarshal(out.Bytes(), &r) != nil {
		t.Fatalf("%v: %v: %s", args, err, &messages)
	}
	return r
}

func TestDataBeyondTheCapHasTheSameOptimum(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector's own memory is beyond the cap")
	}
	data, model, temp := sortedRows(t, 130_000, 50), filepath.Join(t.TempDir(), "m"), t.TempDir()
	for _, flags := range []string{"--l2 1e-3", "--loss hinge --l2 1e-3 --class-weight balanced", "--loss squared --l1 1e-4", "--loss absolute --l2 1e-3"} {
		args := append(strings.Fields(flags), data, "-o", model, "--temp-dir", temp)
		free, capped := train(t, args...), train(t, append(args, "--memory", "60MiB")...)
		if !capped.Converged || capped.LowerBound > free.Objective || free.LowerBound > capped.Objective {
			t.Errorf("%s: %+v in memory, %+v on disk", flags, free, capped)
		}
		if capped.peak > 60<<10 || free.peak <= 60<<10 {
			t.Errorf("%s: peaks of %d KiB with the cap and %d without", flags, capped.peak, free.peak)
		}
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("%v is left behind", left)
	}
	out, err := exec.Command("descent", "train", data, "-o", model, "--memory", "60MiB", "--temp-dir", data).CombinedOutput()
	if err == nil || !bytes.Contains(out, []byte(data)) || !bytes.Contains(out, []byte("--temp-dir")) {
		t.Errorf("with no folder: %s", out)
	}
}

// killAtACheckpoint kills a run a random moment after it has written one, and
// reports whether it had yet to finish.
func killAtACheckpoint(t *testing.T, checkpoint string, random *rand.Rand, args []string) bool {
	before, _ := os.Stat(checkpoint)
	c := exec.Command("descent", append([]string{"train"}, args...)...)
	if err := c.Start(); err != nil {
		t.Fatal(err)
	}
	done := make(chan error, 1)
	go func() { done <- c.Wait() }()
	for len(done) == 0 {
		if now, err := os.Stat(checkpoint); err == nil && (before == nil || !now.ModTime().Equal(before.ModTime())) {
			time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
			_ = c.Process.Kill()
			break
		}
		time.Sleep(200 * time.Microsecond)
	}
	if err := <-done; err != nil && c.ProcessState.Exited() {
		t.Fatalf("%v: %v", args, err)
	}
	return !c.ProcessState.Exited()
}

func TestAKilledRunResumesToTheSameBytes(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts dozens of runs")
	}
	data, random := sortedRows(t, 20_000, 50), rand.New(rand.NewPCG(4, 4))
	for _, flags := range []string{"--l2 1e-4", "--loss hinge --l2 1e-3 --memory 48MiB", "--loss huber --l1 1e-4", "--solver asgd"} {
		folder := t.TempDir()
		whole, broken, checkpoint := filepath.Join(folder, "whole"), filepath.Join(folder, "broken"), filepath.Join(folder, "checkpoint")
		train(t, append(strings.Fields(flags), data, "-o", whole)...)
		args := append(strings.Fields(flags), data, "-o", broken, "--checkpoint", checkpoint)
		kills := 0
		for ; kills < 8 && killAtACheckpoint(t, checkpoint, random, args); kills++ {
			if kills == 0 {
				checkRefusals(t, checkpoint, data, args)
			}
		}
		if kills == 8 {
			train(t, args...)
		}
		want, _ := os.ReadFile(whole)
		if got, err := os.ReadFile(broken); err != nil || !bytes.Equal(got, want) || kills == 0 {
			t.Errorf("%s: after %d kills the model differs (error %v)", flags, kills, err)
		}
	}
}

func checkRefusals(t *testing.T, checkpoint, data string, args []string) {
	refused := func(want string, more ...string) {
		t.Helper()
		out, err := exec.Command("descent", append(append([]string{"train"}, args...), more...)...).CombinedOutput()
		if err == nil || !bytes.Contains(out, []byte(want)) {
			t.Errorf("want %q, got %s", want, out)
		}
	}
	refused("other flags", "--seed", "1")
	refused("other data", data)
	saved, err := os.ReadFile(checkpoint)
	saved[len(saved)/2]++
	if err != nil || os.WriteFile(checkpoint+"2", saved, 0o600) != nil {
		t.Fatal(err)
	}
	refused("damaged", "--checkpoint", checkpoint+"2")
}

func start(t *testing.T, args ...string) (*exec.Cmd, io.WriteCloser, *bufio.Reader) {
	c := exec.CommandContext(t.Context(), "descent", args...)
	in, _ := c.StdinPipe()
	out, _ := c.StdoutPipe()
	if err := c.Start(); err != nil {
		t.Fatal(err)
	}
	return c, in, bufio.NewReader(out)
}

func TestAPipeThatNeverEnds(t *testing.T) {
	model := filepath.Join(t.TempDir(), "m")
	c, in, _ := start(t, "train", "-", "--stream", "--save-every", "5ms", "-o", model)
	fmt.Fprint(in, "x,label\n"+strings.Repeat("1,no\n3,yes\n", 1000)+"2,unfinish")
	for rows := 0; rows < 2000; time.Sleep(time.Millisecond) {
		if m, err := descent.Load(model); err == nil {
			rows = m.Fit().Rows
		} else if !os.IsNotExist(err) {
			t.Fatal(err)
		}
	}
	if err := os.Remove(model); err != nil || c.Process.Signal(syscall.SIGTERM) != nil || c.Wait() != nil {
		t.Fatal(err, c.ProcessState)
	}
	if m, err := descent.Load(model); err != nil || fmt.Sprint(m.Fit().Rows, m.Classes()) != "2000 [no yes]" {
		t.Fatalf("after the signal: %v", err)
	}

	c, in, out := start(t, "predict", model, "-")
	for _, exchange := range [][2]string{{"x\n1\n", "prediction"}, {"", "no"}, {"3\r\n", "yes"}, {"0\n", "no"}} {
		fmt.Fprint(in, exchange[0])
		if line, err := out.ReadString('\n'); !strings.HasPrefix(line, exchange[1]) {
			t.Fatalf("got %q, error %v", line, err)
		}
	}
	if in.Close(); c.Wait() != nil {
		t.Error(c.ProcessState)
	}
}

func TestMoreFilesThanDescriptors(t *testing.T) {
	folder := t.TempDir()
	for k := range 200 {
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint(k, ".csv")), fmt.Appendf(nil, "x,y\n%d.5,a\n2,b\n", k), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c := exec.Command("sh", "-c", "gzip 1*.csv && ulimit -n 50 && descent train *.csv* -o model")
	c.Dir = folder
	if out, err := c.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("400 rows")) {
		t.Errorf("%v: %s", err, out)
	}
}

func TestAFailedStreamPutsBackTheModelThatItHadReplaced(t *testing.T) {
	model := filepath.Join(t.TempDir(), "m")
	train(t, "../../examples/heart_scale", "-o", model)
	good, _ := os.ReadFile(model)
	c, in, _ := start(t, "train", "-", "--stream", "--save-every", "5ms", "-o", model)
	fmt.Fprint(in, strings.Repeat("1 | a\n0 | b\n", 1000))
	for rows := 0; rows < 2000; time.Sleep(time.Millisecond) {
		m, err := descent.Load(model)
		if err != nil {
			t.Fatal(err)
		}
		rows = m.Fit().Rows
	}
	fmt.Fprint(in, "1 | a\n1 | a:nan\n")
	if c.Wait() == nil {
		t.Error("the bad line was accepted")
	}
	if now, _ := os.ReadFile(model); !bytes.Equal(now, good) {
		t.Error("the earlier model is lost")
	}
	if m, err := descent.Load(model + ".partial"); err != nil || m.Fit().Rows != 2001 {
		t.Errorf("what was learned is lost (error %v)", err)
	}
}
