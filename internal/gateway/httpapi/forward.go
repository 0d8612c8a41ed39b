package httpapi

// A daemon that has handed over still has its clients' connections. It forwards
// their requests to the daemon that serves now, over a socket in the state directory.

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"time"

	"launchpad/internal/base/socket"
	"launchpad/internal/gateway/answer"
	"launchpad/internal/gateway/upstream"
)

// Source describes the listener that a request came by.
type Source struct {
	// ForwardTo is the socket on which the next daemon takes this listener's requests.
	ForwardTo string
	// Forwarded is true if they come from an earlier daemon, whose word on the client is taken.
	Forwarded bool
}

type (
	sourceKey  struct{}
	arrivedKey struct{}
)

// WithSource returns the context for a listener's requests.
func WithSource(ctx context.Context, source Source) context.Context {
	return context.WithValue(ctx, sourceKey{}, source)
}

func sourceOf(r *http.Request) Source {
	source, _ := r.Context().Value(sourceKey{}).(Source)
	return source
}

// originHeader carries an origin, as JSON.
const originHeader = "Launchpad-Forwarded"

// An origin is what a forwarded request would otherwise lose.
type origin struct {
	RemoteAddr string
	TLS        bool
	// Arrived is set if the request has waited already.
	Arrived time.Time `json:",omitzero"`
}

// takeForwarded makes a forwarded request look as it did to the daemon that first had it.
func takeForwarded(r *http.Request) *http.Request {
	var from origin
	if !sourceOf(r).Forwarded || json.Unmarshal([]byte(r.Header.Get(originHeader)), &from) != nil {
		return r
	}
	r = r.WithContext(context.WithValue(r.Context(), arrivedKey{}, from.Arrived))
	r.Header.Del(originHeader)
	r.RemoteAddr = from.RemoteAddr
	if from.TLS {
		r.TLS = &tls.ConnectionState{HandshakeComplete: true}
	}
	return r
}

// arrivedEarlier returns when a request reached an earlier daemon and began to wait there, or the zero time.
func arrivedEarlier(r *http.Request) time.Time {
	arrived, _ := r.Context().Value(arrivedKey{}).(time.Time)
	return arrived
}

// forward has the daemon that serves now answer a request, and asks the client to make a new connection for its next.
func forward(w http.ResponseWriter, r *http.Request, arrived time.Time) {
	if arrived.IsZero() {
		arrived = arrivedEarlier(r)
	}
	from, _ := json.Marshal(origin{RemoteAddr: r.RemoteAddr, TLS: r.TLS != nil, Arrived: arrived}) // It is plain data.
	dial := func(context.Context, string, string) (net.Conn, error) { return socket.DialAt(sourceOf(r).ForwardTo) }
	proxy := &httputil.ReverseProxy{
		Transport:     &http.Transport{DialContext: dial, DisableKeepAlives: true, DisableCompression: true},
		FlushInterval: -1,
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Scheme = "http"
			p.Out.URL.Host = "localhost"
			p.Out.Header.Set(originHeader, string(from))
			for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
				p.Out.Header[name] = p.In.Header[name] // ReverseProxy drops those of a proxy in front.
			}
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			answer.Refuse(w, guessEndpoint(r).Codec(), upstream.Unavailable(err, "Launchpad is restarting"))
		},
	}
	_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/2 always is.
	clear(w.Header())
	w.Header().Set("Connection", "close")
	proxy.ServeHTTP(w, r)
}

// forwardRead is forward for a request whose body has been read and decompressed.
func forwardRead(w http.ResponseWriter, r *http.Request, body []byte, arrived time.Time) {
	r = r.Clone(r.Context())
	r.Header.Del("Content-Encoding")
	r.Header.Del("Expect")
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.ContentLength = int64(len(body))
	r.TransferEncoding = nil
	forward(w, r, arrived)
}
