//go:build linux

package cli

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/descent/descent/internal/testkit/testenv"
)

func TestRunsOfRisingPricesAreReported(t *testing.T) {
	data := testenv.Data(t, "tables/diamonds.csv")
	out, err := exec.Command("descent", "train", data, "--stream", "--target", "price", "-o", filepath.Join(t.TempDir(), "m")).CombinedOutput()
	if err != nil || !bytes.Contains(out, []byte("the order of the rows spoils the model")) {
		t.Errorf("%v: %s", err, out)
	}
}

func TestAStreamsAdviceOnMemoryIsTrue(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector's own memory is beyond the cap")
	}
	var rows strings.Builder
	random := rand.New(rand.NewPCG(5, 5))
	for i := range 4000 { // classes and words keep appearing
		fmt.Fprintf(&rows, "c%d |", random.IntN(min(20, 2+i/100)))
		for range 20 {
			fmt.Fprintf(&rows, " w%d", random.IntN(200_000))
		}
		rows.WriteByte('\n')
	}
	data, folder := testenv.File(t, rows.String()), t.TempDir()
	advice := regexp.MustCompile(`at least --memory (\d+)MiB`)
	first := filepath.Join(folder, "first")
	for _, flags := range [][]string{{"-o", first}, {"--init", first, "-o", filepath.Join(folder, "second")}} {
		args := append([]string{data, "--stream"}, flags...)
		out, _ := exec.Command("descent", append([]string{"train", "--memory", "64MiB"}, args...)...).CombinedOutput()
		found := advice.FindSubmatch(out)
		if found == nil {
			t.Fatalf("%v: no advice in %s", flags, out)
		}
		advised, _ := strconv.Atoi(string(found[1]))
		if peak := train(t, append(args, "--memory", fmt.Sprint(advised, "MiB"))...).peak >> 10; peak > advised || 3*peak < advised {
			t.Errorf("%v: advised %d MiB, and took %d", flags, advised, peak)
		}
	}

	c := exec.Command("descent", "train", "-", "--stream", "--memory", "64MiB", "-o", first)
	c.Stdin = strings.NewReader(rows.String())
	out, _ := c.CombinedOutput()

	if advice.Match(out) || !bytes.Contains(out, []byte("not known")) {
		t.Errorf("a pipe's needs cannot be known, but got %s", out)
	}
}

// Between them, a stream that saves and a server of its file are a live system.
func TestAServerFollowsAStream(t *testing.T) {
	model := filepath.Join(t.TempDir(), "m")
	run(t, "descent", "train", testenv.File(t, strings.Repeat("1 | a\n0 | b\n", 600)), "--stream", "-o", model)
	startLogged := func(args ...string) (*exec.Cmd, io.WriteCloser, *bufio.Reader) {
		c := exec.CommandContext(t.Context(), "descent", args...)
		in, _ := c.StdinPipe()
		log, _ := c.StderrPipe()
		if err := c.Start(); err != nil {
			t.Fatal(err)
		}
		return c, in, bufio.NewReader(log)
	}
	server, _, serverLog := startLogged("serve", model, "--listen", "127.0.0.1:0")
	first, _ := serverLog.ReadString('\n')
	ask := func() string {
		reply, err := http.Post(regexp.MustCompile(`http://\S+`).FindString(first)+"/invocations", "application/json", strings.NewReader(`{"instances": ["| a"]}`))
		if err != nil {
			t.Fatal(first, err)
		}
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		return string(body)
	}
	if got := ask(); !strings.Contains(got, `"prediction":"1"`) {
		t.Errorf("at first it said %s", got)
	}

	learner, rows, learnerLog := startLogged("train", "-", "--stream", "--init", model, "-o", model, "--save-every", "5ms")
	fmt.Fprint(rows, strings.Repeat("0 | a\n1 | b\n", 2000))
	if line, _ := learnerLog.ReadString('\n'); !regexp.MustCompile(`saved after [\d,]+ rows; progressive loss \d`).MatchString(line) {
		t.Errorf("the stream logged %q", line)
	}
	if rows.Close(); learner.Wait() != nil {
		t.Fatal(learner.ProcessState)
	}
	for !strings.Contains(ask(), `"prediction":"0"`) {
		if line, _ := serverLog.ReadString('\n'); !strings.Contains(line, "took up") {
			t.Fatalf("the server logged %q", line)
		}
	}
	if server.Process.Signal(syscall.SIGTERM) != nil || server.Wait() != nil {
		t.Error(server.ProcessState)
	}
}
