package monitor

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Serve answers /metrics, /healthz and /status until stop is called.
func (m *Monitor) Serve(address string) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("serving metrics: %w; give another address, or off, in monitoring.listen or --listen", err)
	}
	server := &http.Server{Handler: m.handler(), ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 5 * time.Minute,
		ErrorLog: slog.NewLogLogger(m.log.Handler(), slog.LevelWarn)}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			m.log.Error("metrics are no longer served", "error", err.Error())
		}
	}()
	m.log.Info("serving metrics", "address", listener.Addr().String())
	return func() { _ = server.Close() }, nil // a scrape that is cut off loses nothing
}

func (m *Monitor) handler() http.Handler {
	mux := http.NewServeMux()
	// Overlapping readers could keep a run from ever committing to SQLite.
	var oneAtATime sync.Mutex
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		promhttp.HandlerFor(m.gather(r.Context()), promhttp.HandlerOpts{}).ServeHTTP(w, r)
	})
	// A restart mends neither a gap nor a failure, so a liveness probe sees neither.
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /status", func(w http.ResponseWriter, _ *http.Request) {
		m.mutex.Lock()
		last := m.last
		m.mutex.Unlock()
		switch {
		case last.Err != nil:
			http.Error(w, "the last attempt failed", http.StatusServiceUnavailable)
		case len(last.Gaps) > 0:
			http.Error(w, "a file is missing or unreadable", http.StatusServiceUnavailable)
		default:
			fmt.Fprintln(w, "ok")
		}
	})
	return mux
}
