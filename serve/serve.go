// Package serve answers HTTP requests with a model's predictions, in the shape that clients of KServe and MLflow use.
//
// A POST of {"instances": […]} to /invocations or /v1/models/NAME:predict gets {"predictions": […]}, each as a line of
// descent predict --json. An instance is an object of cells, a list of them in the order of the columns, or a line of
// a LIBSVM or VW file. A bad request gets {"error": "…"}. A GET of /health or /ping shows that the server is up.
//
// There is no authentication.
package serve

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/descent/descent"
	"github.com/descent/descent/internal/model"
)

// MaxBody is the most bytes that a request may have.
const MaxBody = 16 << 20

// A Handler serves one model at a time. Each reply is wholly of one model.
type Handler struct {
	// AnyHost takes any Host header on the loopback interface. By default only a loopback name is taken there, so
	// that a web page cannot reach the model by pointing its own name at this machine.
	AnyHost bool

	scorers atomic.Pointer[sync.Pool] // of *scorer
}

// New returns the handler of a model.
func New(m *descent.Model) *Handler {
	h := &Handler{}
	h.Replace(m)
	return h
}

// Replace has later requests answered by another model.
func (h *Handler) Replace(m *descent.Model) {
	h.scorers.Store(&sync.Pool{New: func() any { return newScorer(model.Of(m)) }})
}

// ServeHTTP answers a request.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, isOfModel := strings.CutPrefix(r.URL.Path, "/v1/models/")
	predicts := r.URL.Path == "/invocations" || isOfModel && strings.HasSuffix(name, ":predict")
	w.Header()["Content-Type"], w.Header()["X-Content-Type-Options"] = []string{"application/json"}, []string{"nosniff"}
	switch {
	case !h.AnyHost && isForeign(r):
		fail(w, http.StatusForbidden, "the Host header must be localhost or a loopback address; a proxy must rewrite it")
	case predicts && r.Method == http.MethodPost:
		h.predict(w, r)
	case predicts:
		w.Header().Set("Allow", http.MethodPost)
		fail(w, http.StatusMethodNotAllowed, "send a POST")
	case isOfModel:
		reply(w, map[string]any{"name": name, "ready": true})
	case r.URL.Path == "/health" || r.URL.Path == "/ping":
		reply(w, map[string]any{"ready": true})
	default:
		fail(w, http.StatusNotFound, "the paths are /invocations, /v1/models/NAME:predict, /health and /ping")
	}
}

// isForeign reports whether a request came over the loopback interface, but names some other host.
func isForeign(r *http.Request) bool {
	local, isTCP := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if !isTCP || !local.IP.IsLoopback() {
		return false
	}
	host := (&url.URL{Host: r.Host}).Hostname()
	address, _ := netip.ParseAddr(host) // a name gives one that is not loopback
	return !address.IsLoopback() && !strings.EqualFold(host, "localhost")
}

func (h *Handler) predict(w http.ResponseWriter, r *http.Request) {
	pool := h.scorers.Load()
	s := pool.Get().(*scorer)
	s.in.Reset()
	_, err := s.in.ReadFrom(http.MaxBytesReader(w, r.Body, MaxBody))
	if _, isLarge := errors.AsType[*http.MaxBytesError](err); isLarge {
		fail(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over the limit of %d MiB", MaxBody>>20))
		return
	}
	if err == nil {
		err = s.answer(r.Context())
	}
	if err != nil {
		fail(w, http.StatusBadRequest, err.Error())
		return
	}
	_, _ = w.Write(s.out.Bytes()) // the client may have hung up
	// A scorer keeps the memory of its largest request.
	const mostKept = 1 << 20
	if s.in.Cap()+s.out.Cap() < mostKept {
		pool.Put(s)
	}
}

func fail(w http.ResponseWriter, status int, message string) {
	w.WriteHeader(status)
	reply(w, map[string]any{"error": message})
}

func reply(w http.ResponseWriter, object map[string]any) {
	_ = json.NewEncoder(w).Encode(object) // the client may have hung up
}
