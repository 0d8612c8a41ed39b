package enginetest

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// Puppet is a fake engine that does what the Orders in each prompt say. Unlike
// Engine it keeps no request and builds no answer in memory, so both can be huge.
type Puppet struct {
	URL string // URL is set by NewPuppet.

	// rest serves the routes that do not generate.
	rest *Engine
	// runsFile has a line for each named request. It outlives a crash.
	runsFile string

	mu        sync.Mutex
	counting  int
	tokenizer TokenizerLoad
}

// TokenizerLoad is what a Puppet's tokenizer has been asked to do.
type TokenizerLoad struct {
	Requests     int
	MostAtOnce   int
	LargestBytes int
}

// tokenizerDelay is how long a count takes, so that counts overlap if they are allowed to.
const tokenizerDelay = 50 * time.Millisecond

// NewPuppet serves a puppet on loopback until the test ends.
func NewPuppet(t testing.TB, opts Options) *Puppet {
	p := &Puppet{rest: Handler(opts), runsFile: filepath.Join(t.TempDir(), "runs")}
	server := httptest.NewServer(p)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	p.URL = server.URL
	return p
}

const puppetWord = "enginetest-puppet"

// PuppetCommand returns the argv of a command engine that is a puppet, and so
// can Crash. The function that it returns is that puppet's Runs.
func PuppetCommand(t testing.TB) (argv []string, runs func(name string) int) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	p := &Puppet{runsFile: filepath.Join(t.TempDir(), "runs")}
	return []string{self, puppetWord, p.runsFile, "{port}"}, p.Runs
}

func init() {
	if len(os.Args) == 4 && os.Args[1] == puppetWord {
		p := &Puppet{rest: Handler(Options{}), runsFile: os.Args[2]}
		log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[3], p))
	}
}

// Runs is how many requests have arrived with that name in their orders.
func (p *Puppet) Runs(name string) int {
	names, _ := os.ReadFile(p.runsFile) // The first run makes the file.
	return strings.Count(string(names), fmt.Sprintf("<%s>\n", name))
}

// Active is the number of requests being answered.
func (p *Puppet) Active() int { return p.rest.Active() }

// Tokenizer reports the load on the tokenizer so far.
func (p *Puppet) Tokenizer() TokenizerLoad {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.tokenizer
}

func (p *Puppet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == "/v1/chat/completions", r.URL.Path == "/v1/embeddings":
		p.generate(w, r)
	case r.URL.Path == "/tokenize" && p.rest.opts.Tokenize:
		p.tokenize(w, r)
	default:
		p.rest.ServeHTTP(w, r)
	}
}

func (p *Puppet) generate(w http.ResponseWriter, r *http.Request) {
	p.rest.active.Add(1)
	defer p.rest.active.Add(-1)
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	orders := ordersIn(body)
	if orders.Name != "" {
		p.recordRun(orders.Name)
	}
	perform(w, r, body, orders)
}

func (p *Puppet) recordRun(name string) {
	file, err := os.OpenFile(p.runsFile, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		panic(err)
	}
	defer file.Close()
	fmt.Fprintf(file, "<%s>\n", name)
}

func (p *Puppet) tokenize(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // What arrived is counted.
	p.mu.Lock()
	p.counting++
	p.tokenizer.Requests++
	p.tokenizer.MostAtOnce = max(p.tokenizer.MostAtOnce, p.counting)
	p.tokenizer.LargestBytes = max(p.tokenizer.LargestBytes, len(body))
	p.mu.Unlock()

	time.Sleep(tokenizerDelay)

	p.mu.Lock()
	p.counting--
	p.mu.Unlock()
	writeJSON(w, object{"count": Tokens(body), "max_model_len": p.rest.opts.ContextTokens})
}
