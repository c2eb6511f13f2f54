package spark

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

//go:embed launcher.py
var launcher []byte

// A Cluster says how to start a job.
type Cluster struct {
	// Master is a URL; if empty, Spark's own configuration names it.
	Master string
	// Submit is the program spark-submit, and Options are for it.
	Submit  string
	Options []string
	// Binary is the build of descent for the workers.
	Binary string
	// Wait bounds the start, and any time with no executor.
	Wait time.Duration
	// Log, if not nil, gets what Spark prints.
	Log io.Writer
}

// A session is a running launcher.
type session struct {
	folder     string
	connection net.Conn
	in         *bufio.Reader
	stop       func()
	ended      chan struct{}
	log        tail
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append((*t)[max(0, len(*t)-1<<16):], p...)
	return len(p), nil
}

func (c Cluster) findSubmit() (string, error) {
	path, err := exec.LookPath(cmp.Or(c.Submit, "spark-submit"))
	if home := os.Getenv("SPARK_HOME"); err != nil && c.Submit == "" && home != "" {
		path, err = exec.LookPath(filepath.Join(home, "bin", "spark-submit"))
	}
	if err != nil {
		return "", fmt.Errorf("cannot find %s; install Spark with PySpark, and put it on the PATH or name it with --spark-submit", cmp.Or(c.Submit, "spark-submit"))
	}
	return path, nil
}

// checkMaster spares the minute for which Spark would try a master that is not there.
func (c Cluster) checkMaster(ctx context.Context) (err error) {
	addresses, standalone := strings.CutPrefix(c.Master, "spark://")
	if !standalone {
		return nil
	}
	for address := range strings.SplitSeq(addresses, ",") {
		var connection net.Conn
		if connection, err = (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, "tcp", address); err == nil {
			return connection.Close()
		}
	}
	return fmt.Errorf("cannot reach the master at %s: %w", c.Master, err)
}

func (c Cluster) start(ctx context.Context) (*session, error) {
	submit, err := c.findSubmit()
	if err == nil {
		err = c.checkMaster(ctx)
	}
	if err != nil {
		return nil, err
	}
	s := &session{ended: make(chan struct{}), stop: func() {}}
	if s.folder, err = os.MkdirTemp("", "descent"); err != nil {
		return nil, err
	}
	if err := s.launch(ctx, c, submit); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// socketFolder makes a private folder whose path is short, since a socket's may have only about 100 bytes.
func socketFolder() (string, error) {
	const longestParent = 70
	parent := os.TempDir()
	if len(parent) > longestParent && runtime.GOOS != "windows" {
		parent = "/tmp"
	}
	return os.MkdirTemp(parent, "descent")
}

func (s *session) launch(ctx context.Context, c Cluster, submit string) error {
	script, worker := filepath.Join(s.folder, "launcher.py"), filepath.Join(s.folder, "descent")
	program, err := os.ReadFile(c.Binary)
	if err = cmp.Or(err, os.WriteFile(worker, program, 0o700), os.WriteFile(script, launcher, 0o600)); err != nil {
		return err
	}
	sockets, err := socketFolder()
	if err != nil {
		return err
	}
	defer os.RemoveAll(sockets) //nolint:errcheck // a connection outlives its socket's name
	address := filepath.Join(sockets, "s")
	listener, err := net.Listen("unix", address)
	if err != nil {
		return err
	}
	defer listener.Close()

	arguments := []string{"--name", "descent", "--conf", "spark.ui.showConsoleProgress=false", "--conf", "spark.driver.maxResultSize=0"}
	if c.Master != "" {
		arguments = append(arguments, "--master", c.Master)
	}
	arguments = slices.Concat(arguments, c.Options, []string{"--deploy-mode", "client", script, address, worker, fmt.Sprint(c.Wait.Seconds())})
	process := exec.Command(submit, arguments...)
	// A Spark from conda or pip finds its home, Java and Python through its own folder.
	process.Env = append(os.Environ(), "PATH="+filepath.Dir(submit)+string(os.PathListSeparator)+os.Getenv("PATH"))
	process.Stdout, process.WaitDelay = io.MultiWriter(&s.log, cmp.Or(c.Log, io.Discard)), time.Second
	process.Stderr = process.Stdout
	setApart(process)
	if err := process.Start(); err != nil {
		return err
	}
	go func() {
		_ = process.Wait() // its log says more than its status
		close(s.ended)
	}()
	s.stop = func() { s.end(process.Process) }

	starting, cancel := context.WithTimeoutCause(ctx, c.Wait, fmt.Errorf("spark has not started after %v; check --master, or raise --wait", c.Wait))
	defer cancel()
	go func() {
		select {
		case <-starting.Done():
		case <-s.ended:
		}
		_ = listener.Close()
	}()
	if s.connection, err = listener.Accept(); err != nil {
		return s.explain(starting)
	}
	s.in = bufio.NewReader(s.connection)
	_, err = s.receive(starting, nil)
	return err
}

// end lets Spark stop by itself, which removes its files, and is less polite if it does not.
func (s *session) end(process *os.Process) {
	for _, force := range []bool{false, true} {
		select {
		case <-s.ended:
		case <-time.After(map[bool]time.Duration{false: 2 * time.Second, true: 15 * time.Second}[force]):
			signalAll(process, force)
		}
	}
	<-s.ended
	signalAll(process, true) // whatever it left behind
}

func (s *session) close() {
	if s.connection != nil {
		_ = s.connection.Close()
	}
	s.stop()
	_ = os.RemoveAll(s.folder)
}

var tellingLine = regexp.MustCompile(`(?m)(Exception|Error): (.*\w.*)$`)

// explain says why the launcher has gone quiet.
func (s *session) explain(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(20 * time.Second):
		return errors.New("spark stopped answering; keep its log with --spark-log to see why")
	case <-s.ended:
	}
	log := strings.TrimSpace(string(s.log))
	reason := log[strings.LastIndexByte(log, '\n')+1:]
	if found := tellingLine.FindStringSubmatch(log); found != nil {
		reason = found[2]
	}
	return fmt.Errorf("spark-submit ended early: %.300s", reason)
}

func writeFrames(w io.Writer, frames ...[]byte) error {
	var buffers net.Buffers
	for _, frame := range frames {
		buffers = append(buffers, binary.LittleEndian.AppendUint64(nil, uint64(len(frame))), frame)
	}
	_, err := buffers.WriteTo(w)
	return err
}

func readFrame(r io.Reader) ([]byte, error) {
	var length uint64
	if err := binary.Read(r, binary.LittleEndian, &length); err != nil {
		return nil, err
	}
	frame := make([]byte, min(length, 1<<34))
	_, err := io.ReadFull(r, frame)
	return frame, err
}

// A command is a method of the launcher's Job, under "do", with its arguments.
type command map[string]any

// A runner carries out commands.
type runner interface {
	call(ctx context.Context, c command, payload []byte, result any) (frames [][]byte, err error)
}

func (s *session) call(ctx context.Context, c command, payload []byte, result any) ([][]byte, error) {
	header, err := json.Marshal(c)
	if err != nil {
		return nil, err
	}
	go writeFrames(s.connection, header, payload) //nolint:errcheck // the answer will be missing
	return s.receive(ctx, result)
}

func (s *session) receive(ctx context.Context, result any) (frames [][]byte, err error) {
	defer context.AfterFunc(ctx, func() { _ = s.connection.Close() })()
	reply := struct {
		Result any
		Error  string
		Frames int
	}{Result: result}
	header, err := readFrame(s.in)
	if err == nil {
		err = json.Unmarshal(header, &reply)
	}
	for ; err == nil && len(frames) < reply.Frames; frames = append(frames, header) {
		header, err = readFrame(s.in)
	}
	switch {
	case err != nil:
		return nil, s.explain(ctx)
	case reply.Error != "":
		return nil, errors.New(reply.Error)
	}
	return frames, nil
}
