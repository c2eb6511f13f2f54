package serve_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/export"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/serve"
)

const table = "code,age,y\n007,30,a\n7x,41,b\n007,,a\nz,50,b\n7x,22,c\nz,61,c\n"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func train(t testing.TB, file string, read datafile.Options) *descent.Model {
	t.Helper()
	data, err := datafile.ReadFrom(t.Context(), strings.NewReader(file), read)
	check(t, err)
	m, _, err := descent.Train(t.Context(), data, descent.Options{})
	check(t, err)
	return m
}

// predicted returns the reply that has the lines of predict --json for a file.
func predicted(t *testing.T, m *descent.Model, file string) string {
	t.Helper()
	var out bytes.Buffer
	p := export.NewPredictions(&out, model.Of(m), true)
	check(t, datafile.ScanFrom(t.Context(), strings.NewReader(file), datafile.Options{Schema: m.Schema(), Unlabelled: true},
		func(rows *dataset.Dataset) error { return p.Write(block.Of(rows)) }))
	return `{"predictions":[` + strings.ReplaceAll(strings.TrimSpace(out.String()), "\n", ",") + "]}\n"
}

func post(ctx context.Context, server *httptest.Server, path, body string, change ...func(*http.Request)) (status int, reply string) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, server.URL+path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json;")
	for _, f := range change {
		f(request)
	}
	response, err := server.Client().Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(content)
}

func start(t testing.TB, h http.Handler) *httptest.Server {
	server := httptest.NewServer(h)
	server.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = 64
	t.Cleanup(server.Close)
	return server
}

func TestRepliesAreThoseOfPredict(t *testing.T) {
	for _, c := range []struct{ training, body, file string }{
		{table, `{"instances":[{"code":"007","age":30},{"age":41.5,` + "\n" + `"code":"new","other":1},{"code":"z"},["7x",null]]}`, "code,age\n007,30\nnew,41.5\nz,\n7x,\n"},
		{table, `{"dataframe_split":{"columns":["age","code"],"data":[[30,"007"]]}}`, "code,age\n007,30\n"},
		{"1 1:1\n-1 2:1\n1 1:2 3:1\n", `{"instances":["1:1 3:2","","-1 2:4",[1,0,2],{"2":4}]}`, "1:1 3:2\n0\n2:4\n1:1 3:2\n2:4\n"},
		{"__label__a __label__b good tea\n__label__c bad tea\n__label__a good\n", `{"instances":["good tea",{"text":"tea"}]}`, "good tea\ntea\n"},
		{"v,y\n[0.5 1],a\n[1.5 0],b\n", `{"instances":[{"v":[0.25,2]}]}`, "v\n[0.25 2]\n"},
		{"1 |u a |v b\n-1 |u c |v d:2\n", `{"inputs":["|u a |v d:2",{"u^c":"","v^d":3},"|u z"]}`, "|u a |v d:2\n|u c |v d:3\n|u z\n"},
	} {
		m := train(t, c.training, datafile.Options{})
		for _, path := range []string{"/invocations", "/v1/models/any:predict"} {
			if status, got := post(t.Context(), start(t, serve.New(m)), path, c.body); status != http.StatusOK || got != predicted(t, m, c.file) {
				t.Errorf("%s gave %d %s, want %s", c.body, status, got, predicted(t, m, c.file))
			}
		}
	}
}

func TestAKernelsModelIsServed(t *testing.T) {
	data, err := datafile.ReadFrom(t.Context(), strings.NewReader(table), datafile.Options{})
	check(t, err)
	m, _, err := descent.Train(t.Context(), data, descent.Options{Kernel: descent.RBF})
	check(t, err)
	if _, got := post(t.Context(), start(t, serve.New(m)), "/invocations", `{"instances":[["z",33]]}`); got != predicted(t, m, "code,age\nz,33\n") {
		t.Error(got)
	}
}

func TestBadRequestsAreToldWhy(t *testing.T) {
	ofTable, ofLines := start(t, serve.New(train(t, table, datafile.Options{}))), start(t, serve.New(train(t, "1 1:1\n-1 2:1\n", datafile.Options{})))
	for _, c := range []struct {
		server     *httptest.Server
		body, want string
		status     int
	}{
		{ofTable, `{"instances":[{"code":"z","age":1},{"code":"z","age":"old"}]}`, `instance 1: column "age"`, 400},
		{ofTable, `{"instances":[{"age":1}]}`, "code", 400},
		{ofTable, `{"instances":[{"age":1,"age":2,"code":"z"}]}`, "age", 400},
		{ofTable, `{"instances":[7]}`, "instance 0", 400},
		{ofTable, `{"rows":[]}`, "instances", 400},
		{ofTable, `{"instances":[`, "not JSON", 400},
		{ofTable, `{"instances":[` + strings.Repeat(`{"a":`, 200) + "1" + strings.Repeat("}", 200) + "]}", "deeper", 400},
		{ofTable, strings.Repeat(" ", serve.MaxBody+1), "limit", 413},
		{ofLines, `{"instances":["1:1","1:x"]}`, "instance 1", 400},
		{ofLines, `{"instances":["1:1\n2:1"]}`, "one line", 400},
		{ofLines, `{"instances":[[1]]}`, "2 columns", 400},
	} {
		status, body := post(t.Context(), c.server, "/invocations", c.body)
		var reply struct{ Error string }
		if json.Unmarshal([]byte(body), &reply) != nil || status != c.status || !strings.Contains(reply.Error, c.want) {
			t.Errorf("%.60s gave %d %s", c.body, status, body)
		}
	}
	for host, want := range map[string]int{"localhost:1": 200, "[::1]": 200, "example.test": 403, "localhost.example.test": 403} {
		if status, body := post(t.Context(), ofTable, "/invocations", `{"instances":[]}`, func(r *http.Request) { r.Host = host }); status != want {
			t.Errorf("the host %s gave %d %s", host, status, body)
		}
	}
}

func TestEachReplyIsOfOneModelWhileTheFileIsReplaced(t *testing.T) {
	path, rows := filepath.Join(t.TempDir(), "m"), "code,age\n007,30\nz,50\n"
	models := []*descent.Model{train(t, table, datafile.Options{}), train(t, table+"z,5,a\n", datafile.Options{})}
	wanted, attempts := []string{predicted(t, models[0], rows), predicted(t, models[1], rows)}, make(chan error, 8)
	check(t, models[0].Save(path))
	handler, err := serve.File(t.Context(), path, func(err error) { attempts <- err })
	check(t, err)
	server, body := start(t, handler), `{"instances":[{"code":"007","age":30},{"code":"z","age":50}]}`
	ctx, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	for client := range 64 {
		clients.Go(func() {
			for ctx.Err() == nil {
				own, hangUp := context.WithCancel(t.Context())
				if client%8 == 0 {
					time.AfterFunc(100*time.Microsecond, hangUp)
				}
				if _, got := post(own, server, "/invocations", body); !slices.Contains(wanted, got) && own.Err() == nil {
					t.Error(got)
				}
				hangUp()
			}
		})
	}
	check(t, os.WriteFile(path+".new", []byte("\x89DSCNT\r\ncut"), 0o600))
	check(t, os.Rename(path+".new", path))
	if _, got := post(t.Context(), server, "/invocations", body); <-attempts == nil || got != wanted[0] {
		t.Error("a damaged file was taken up")
	}
	check(t, models[1].Save(path))
	check(t, <-attempts)
	if _, got := post(t.Context(), server, "/invocations", body); got != wanted[1] {
		t.Errorf("after the new model: %s", got)
	}
	stop()
	clients.Wait()
}

// BenchmarkSingleRows sends one row of telco at a time from 16 clients. It reports the heap before and after.
func BenchmarkSingleRows(b *testing.B) {
	file, err := os.ReadFile(filepath.Join(os.Getenv("DESCENT_DATA"), "tables", "telco-churn.csv"))
	if err != nil {
		b.Skip(err)
	}
	lines, row := strings.Split(strings.ReplaceAll(string(file), "\r", ""), "\n"), map[string]string{}
	for at, name := range strings.Split(lines[0], ",") {
		row[name] = strings.Split(lines[1], ",")[at]
	}
	instance, _ := json.Marshal(row)
	constant := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, `{"predictions":[{"prediction":"No"}]}`)
	})
	for k, h := range []http.Handler{constant, serve.New(train(b, string(file), datafile.Options{Target: "Churn"}))} {
		b.Run([]string{"constant", "model"}[k], func(b *testing.B) {
			server, body := start(b, h), fmt.Sprintf(`{"instances":[%s]}`, instance)
			took, before := make([]time.Duration, b.N), 0.0
			before = liveMegabytes()
			var clients sync.WaitGroup
			for client := range 16 {
				clients.Go(func() {
					for i := client; i < b.N; i += 16 {
						began := time.Now()
						if status, reply := post(b.Context(), server, "/invocations", body); status != http.StatusOK {
							b.Error(reply)
						}
						took[i] = time.Since(began)
					}
				})
			}
			clients.Wait()
			b.StopTimer()
			b.ReportMetric(liveMegabytes()-before, "MB-grown")
			slices.Sort(took)
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "requests/s")
			b.ReportMetric(float64(took[b.N*99/100].Microseconds()), "p99-µs")
		})
	}
}

func liveMegabytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}
