package logs

import (
	"log"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// ForServer returns an http.Server's ErrorLog. Anyone who can reach the port can
// cause its lines, as with a failed handshake, so it passes on one a minute.
// A panic is always passed on.
func ForServer(to *slog.Logger) *log.Logger {
	return log.New(&serverLog{to: to, sometimes: rate.Sometimes{Interval: time.Minute}}, "", 0)
}

type serverLog struct {
	to        *slog.Logger
	sometimes rate.Sometimes
	failures  atomic.Int64
}

func (s *serverLog) Write(p []byte) (int, error) {
	line := strings.TrimSpace(string(p))
	// net/http tells of a panic only in these words.
	if strings.HasPrefix(line, "http: panic serving") || strings.HasPrefix(line, "http2: panic serving") {
		s.to.Error("a handler panicked", "error", line)
		return len(p), nil
	}
	s.failures.Add(1)
	s.sometimes.Do(func() {
		s.to.Warn("a connection failed", "error", line[:min(len(line), 300)], "failures_since_last_line", s.failures.Swap(0))
	})
	return len(p), nil
}
