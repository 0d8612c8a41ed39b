//go:build drill

package drill

import (
	"context"
	"encoding/json"
	"flag"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/internal/provider"
	"launchpad/internal/provider/providertest"
	"launchpad/test/harness"
)

var (
	hostileSeed = flag.Uint64("hostile-seed", 1, "the seed of the hostile client's choices")
	hostileTime = flag.Duration("hostile-time", 45*time.Second, "how long the hostile client goes on")
	hostileSkip = flag.String("hostile-skip", "", "a regular expression for the attacks to leave out")
)

const (
	// memoryCapMiB is what the manual says to allow for the budget, and the idle daemon.
	budgetMiB    = 128
	memoryCapMiB = 4*budgetMiB + 64
	// honestTimeout is how long the honest client waits for an answer.
	honestTimeout = 30 * time.Second
	// providerModel is a model that the hostile client is granted, and cannot pay for.
	providerModel = "anthropic/claude-haiku-4-5"
)

func TestAHostileClientAgainstAnEngineThatItCommands(t *testing.T) {
	const window, slots = 131_072, 4
	puppet := enginetest.NewPuppet(t, enginetest.Options{OwnedBy: "vllm", ContextTokens: window, Tokenize: true})
	argv, fragileRuns := enginetest.PuppetCommand(t)
	s := newSiege(t,
		map[string]any{"name": "coder", "engine": "attached", "url": puppet.URL, "max_concurrency": slots},
		// A crash cuts every stream on its engine, so only the hostile client uses the one that it can crash.
		map[string]any{"name": "fragile", "engine": "command", "command": argv},
	)
	s.countTokens = func(text string) int { return strings.Count(text, enginetest.Word) }
	attacks := s.attacksOnTheDaemon()
	maps.Copy(attacks, s.attacksThroughAPuppet(window, slots, fragileRuns))
	s.run(attacks)

	load := puppet.Tokenizer()
	t.Logf("the tokenizer had %d requests, at most %d at once and of at most %d bytes", load.Requests, load.MostAtOnce, load.LargestBytes)
	if load.MostAtOnce > 8 || load.LargestBytes > 32*window {
		t.Error("the tokenizer's load is not bounded")
	}
	s.judgeLedger()
}

func TestAHostileClientAgainstTheRealLlamaServer(t *testing.T) {
	const engineCapMiB = 512
	model := realEngine(t, "DRILL_MARK=hostile")
	model["name"] = "coder"
	s := newSiege(t, model)
	s.countTokens = utf8.RuneCountInString // The model takes a token for each byte.
	pid := enginePID(s.Daemon)
	attacks := s.attacksOnTheDaemon()
	attacks["send fields that abort llama-server"] = s.sendDangerousFields
	s.run(attacks)

	restarts := s.Admin(http.MethodGet, "/models/coder", nil).Get("replicas.0.restarts").Int()
	if restarts > 0 || enginePID(s.Daemon) != pid {
		t.Fatalf("the engine restarted %d times", restarts)
	}
	peak := harness.PeakMiB(t, pid)
	t.Logf("the engine never restarted, and peaked at %d MiB of %d allowed", peak, engineCapMiB)
	if peak > engineCapMiB {
		t.Fail()
	}
	s.judgeLedger()
}

// An attack is one try at doing harm. It may linger until ctx ends.
type attack func(ctx context.Context, random *rand.Rand)

// siege is a daemon with an honest client and a hostile one.
type siege struct {
	*harness.Daemon
	t        *testing.T
	provider *providertest.Server
	// These are keys. The hostile client has two, and spent has a limit of $0.
	honest, hostile, spent string
	// countTokens counts the model's tokens in a text.
	countTokens func(text string) int

	mu       sync.Mutex
	tries    map[string]int
	faults   map[string]int
	waits    []time.Duration     // waits has the time that each honest request took.
	received map[string]delivery // received is by request id.
}

// delivery is what a client knows of an answer, to check its row against.
type delivery struct {
	tokens int
	// uncached is true if no part of the prompt can have come from a cache.
	uncached bool
}

func newSiege(t *testing.T, models ...map[string]any) *siege {
	config, err := json.Marshal(map[string]any{"models": models, "default_model": "coder", "max_in_flight_mb": budgetMiB})
	if err != nil {
		t.Fatal(err)
	}
	d := harness.StartWithoutRaceDetector(t, string(config))
	s := &siege{
		Daemon: d, t: t, provider: providertest.New(t, provider.Anthropic),
		honest: d.Client("honest"), hostile: d.Client("hostile"),
		tries: map[string]int{}, faults: map[string]int{}, received: map[string]delivery{},
	}
	spentKey := d.Admin(http.MethodPost, "/clients/hostile/keys", `{"label":"spent"}`)
	s.spent = spentKey.Get("secret").Str
	d.Run("limit", "set", "key", spentKey.Get("id").Str, "--cost", "0", "--per", "month")
	d.Run("limit", "set", "client", "hostile", "--cost", "0", "--per", "month", "--target", "egress")
	t.Cleanup(func() {
		for format, times := range s.faults {
			t.Logf("%d faults of the kind %q", times, format)
		}
	})
	d.Run("limit", "set", "appliance", "--cost", "10", "--per", "month")
	d.Admin(http.MethodPost, "/providers", s.provider.Settings("anthropic"))
	d.Admin(http.MethodPut, "/providers/anthropic/clients/hostile", nil)
	d.Admin(http.MethodPut, "/aliases", map[string]any{"name": "either", "models": []string{"coder", providerModel}, "wait_seconds": 1})
	return s
}

// fault fails the drill. Only the first few of each kind are printed.
func (s *siege) fault(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults[format]++
	if s.faults[format] <= 3 {
		s.t.Errorf(format, args...)
	}
}

// run repeats every attack, each at its own random moments, while the honest client works. Then it judges the service.
func (s *siege) run(attacks map[string]attack) {
	if *hostileSkip != "" {
		skipped := regexp.MustCompile(*hostileSkip)
		maps.DeleteFunc(attacks, func(name string, _ attack) bool { return skipped.MatchString(name) })
	}
	storeBefore := s.storeMiB()
	ctx, cancel := context.WithTimeout(s.t.Context(), *hostileTime)
	defer cancel()
	var clients sync.WaitGroup
	for i, name := range slices.Sorted(maps.Keys(attacks)) {
		random := rand.New(rand.NewPCG(*hostileSeed, uint64(i)))
		clients.Go(func() {
			for pause(ctx, time.Duration(random.Int64N(int64(3*time.Second)))) {
				attacks[name](ctx, random)
				s.mu.Lock()
				s.tries[name]++
				s.mu.Unlock()
			}
		})
	}
	for i := range 3 {
		random := rand.New(rand.NewPCG(*hostileSeed, uint64(1000+i)))
		clients.Go(func() {
			for pause(ctx, 20*time.Millisecond) {
				s.askHonestly(random)
			}
		})
	}
	clients.Wait()

	s.t.Logf("seed %d, for %s", *hostileSeed, *hostileTime)
	for _, name := range slices.Sorted(maps.Keys(attacks)) {
		s.t.Logf("%4d times: %s", s.tries[name], name)
	}
	s.judgeService()
	s.t.Logf("the store grew by %d MiB; %d requests left the box", s.storeMiB()-storeBefore, len(s.provider.Requests()))
	if s.storeMiB()-storeBefore > 32 || len(s.provider.Requests()) > 0 {
		s.t.Fail()
	}
}

// pause waits, and reports whether ctx is still alive.
func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (s *siege) storeMiB() int64 {
	info, err := os.Stat(filepath.Join(s.StateDir, "launchpad.db"))
	if err != nil {
		s.t.Fatal(err)
	}
	return info.Size() >> 20
}

// ask sends a request, reads until its answer or ctx ends, and notes what was delivered.
func (s *siege) ask(ctx context.Context, key string, dialect harness.Dialect, ask harness.Ask) harness.Response {
	resp, err := s.Open(ctx, http.MethodPost, dialect.Path, key, dialect.Body(ask))
	if err != nil {
		return harness.Response{Body: err.Error()}
	}
	return s.receive(dialect, resp)
}

// receive reads what it can of an answer, and notes what was delivered.
func (s *siege) receive(dialect harness.Dialect, resp *http.Response) harness.Response {
	r := harness.Read(resp)
	r.Header = resp.Header
	if tokens := s.countTokens(dialect.Text(r.Body)); tokens > 0 {
		s.note(resp.Header, delivery{tokens: tokens})
	}
	return r
}

func (s *siege) note(header http.Header, got delivery) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.received[header.Get("X-Request-Id")] = got
}

func (s *siege) askHonestly(random *rand.Rand) {
	ctx, cancel := context.WithTimeout(s.t.Context(), honestTimeout)
	defer cancel()
	dialect := pick(random, harness.Dialects...)
	prompt := enginetest.Orders{Tokens: 1 + random.IntN(40), Pace: time.Millisecond}.Prompt() + strings.Repeat(" word", random.IntN(200))
	began := time.Now()
	r := s.ask(ctx, s.honest, dialect, harness.Ask{Prompt: prompt, MaxTokens: pick(random, 32, 2000), Stream: random.IntN(2) == 0})
	if !dialect.Succeeded(r) {
		s.fault("an honest request failed: %d %.300s", r.Status, r.Body[max(0, len(r.Body)-300):])
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waits = append(s.waits, time.Since(began).Round(time.Millisecond))
}

func (s *siege) judgeService() {
	if len(s.waits) == 0 {
		s.t.Fatal("no honest request succeeded")
	}
	slices.Sort(s.waits)
	s.t.Logf("%d honest requests succeeded, in a median of %s and at worst %s", len(s.waits), s.waits[len(s.waits)/2], s.waits[len(s.waits)-1])
	s.t.Logf("the daemon peaked at %d MiB of %d allowed", s.PeakMiB(), memoryCapMiB)
	if s.PeakMiB() > memoryCapMiB {
		s.t.Fail()
	}
}

// judgeLedger checks every delivery against its row. The daemon is stopped first, so that every request has settled.
func (s *siege) judgeLedger() {
	s.Signal(os.Interrupt)
	if status := s.Wait(); status != 0 {
		s.t.Errorf("the daemon's exit status is %d", status)
	}
	s.Launch()
	rows := map[string]gjson.Result{}
	for line := range strings.Lines(s.Admin(http.MethodGet, "/usage/export?format=jsonl", nil).Body) {
		rows[gjson.Get(line, "id").Str] = gjson.Parse(line)
	}
	var delivered, unpaid int
	for id, got := range s.received {
		paid := int(rows[id].Get("output_tokens").Int())
		delivered += got.tokens
		unpaid += max(0, got.tokens-paid)
		if paid < got.tokens {
			s.fault("%d tokens were delivered, and the row is %.600s", got.tokens, rows[id].Raw)
		}
		if cached := rows[id].Get("cache_read_tokens").Int(); got.uncached && cached > 100 {
			s.fault("an unrelated prompt was billed with %d cache reads", cached)
		}
	}
	used := s.Admin(http.MethodGet, "/usage", nil).Get("totals")
	s.t.Logf("%d tokens were delivered in %d answers, and %d of them are not in the ledger; it has %d rows and $%s",
		delivered, len(s.received), unpaid, len(rows), used.Get("estimated_cost"))
	if cost := used.Get("estimated_cost").Float(); cost <= 0 || cost > 10 {
		s.t.Error("the total is not within the appliance's limit")
	}
}
