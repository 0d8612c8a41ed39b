package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

const (
	// smallestBudget is the least max_in_flight_mb, and promisedMiB is what the manual says to allow for it.
	smallestBudget = "max_in_flight_mb: 64\n"
	promisedMiB    = 4 * 64
	// slackMiB allows for what any first request costs, and for when the collector happens to run.
	slackMiB = 32
)

// measuredBox is a daemon whose memory is watched, in front of a puppet.
type measuredBox struct {
	*box
	idleMiB int
}

func newMeasuredBox(t *testing.T, config string) measuredBox {
	t.Parallel()
	d := harness.StartWithoutRaceDetector(t, harness.Attached(enginetest.NewPuppet(t, enginetest.Options{}).URL)+config)
	b := &box{Daemon: d, key: d.Client("ci")}
	want(t, b.post(chatPath, turn("hi", 10, false)), http.StatusOK)
	return measuredBox{b, d.PeakMiB()}
}

// grewAtMost checks the peak, and that the daemon still serves.
func (b measuredBox) grewAtMost(t *testing.T, limitMiB int) {
	t.Helper()
	grown := b.PeakMiB() - b.idleMiB
	t.Logf("the daemon grew by %d MiB, of %d allowed", grown, limitMiB+slackMiB)
	if grown > limitMiB+slackMiB {
		t.Fail()
	}
	want(t, b.Do(http.MethodPost, chatPath, b.Client("afterwards"), turn("hi", 10, false)), http.StatusOK)
}

func repeatedList(item string, n int) string {
	return "[" + strings.Repeat(item+",", n-1) + item + "]"
}

func bodyWith(members string) string {
	return `{"model":"coder","max_tokens":10,` + members + "}"
}

func userSays(content string) string {
	return bodyWith(`"messages":[{"role":"user","content":` + content + "}]")
}

func TestNoShapeOfBodyTakesMoreThanSixTimesItsSize(t *testing.T) {
	t.Parallel()
	const (
		values = 1_900_000 // A body may have two million.
		hello  = `"messages":[{"role":"user","content":"hi"}],`
	)
	numbers := func() string { return repeatedList("1", values) }
	nestedResults := func() string {
		const depth = 90
		opening := strings.Repeat(`[{"type":"search_result","source":"s","title":"t","content":`, depth)
		return userSays(opening + repeatedList(`{"type":"text","text":"a"}`, 200_000) + strings.Repeat("}]", depth))
	}
	for _, shape := range []struct {
		name, path, encoding string
		body                 func() string
	}{
		{"numbers for chat messages", chatPath, "gzip", func() string { return bodyWith(`"messages":` + numbers()) }},
		{"numbers for messages", messagesPath, "zstd", func() string { return bodyWith(`"messages":` + numbers()) }},
		{"numbers for input", harness.Responses.Path, "gzip", func() string { return bodyWith(`"input":` + numbers()) }},
		{"numbers to count", countPath, "gzip", func() string { return bodyWith(`"messages":` + numbers()) }},
		{"empty tools", chatPath, "zstd", func() string { return bodyWith(hello + `"tools":` + repeatedList("{}", values)) }},
		{"empty blocks", messagesPath, "gzip", func() string { return userSays(repeatedList("{}", values)) }},
		{"tiny valid messages", chatPath, "gzip", func() string { return bodyWith(`"messages":` + repeatedList(`{"role":"user","content":"a"}`, 350_000)) }},
		{"nested search results", messagesPath, "gzip", nestedResults},
		{"a huge grammar", chatPath, "gzip", func() string { return bodyWith(hello + `"grammar":"` + strings.Repeat("{1,2}", 6<<20) + `"`) }},
		{"a huge text", messagesPath, "zstd", func() string { return userSays(`"` + strings.Repeat("a", 31<<20) + `"`) }},
	} {
		t.Run(shape.name, func(t *testing.T) {
			b := newMeasuredBox(t, "")
			body := shape.body()
			r := b.post(shape.path, harness.Compress(shape.encoding, body), "Content-Encoding", shape.encoding)
			if r.Status != http.StatusOK && r.Status/100 != 4 {
				t.Errorf("the answer is %s", brief(r))
			}
			b.grewAtMost(t, 6*len(body)>>20)
		})
	}
}

func TestAFloodOfBombsFromSpentClientsStaysInsideTheBudget(t *testing.T) {
	b := newMeasuredBox(t, smallestBudget)
	numbers := repeatedList("1", 1_900_000)
	var flood sync.WaitGroup
	for _, encoding := range []string{"gzip", "zstd"} {
		key := b.Client(encoding)
		b.Limit(encoding, "day", "0")
		for _, body := range []string{bodyWith(`"messages":` + numbers), strings.Repeat(" ", 40<<20)} {
			bomb := harness.Compress(encoding, body)
			for _, dialect := range harness.Dialects {
				flood.Go(func() {
					r := b.Do(http.MethodPost, dialect.Path, key, bomb, "Content-Encoding", encoding)
					if r.Status < 400 {
						t.Errorf("a bomb is not refused: %s", brief(r))
					}
				})
			}
		}
	}
	flood.Wait()
	b.grewAtMost(t, promisedMiB)
}

func TestTheWindowsThatZstdBodiesDeclareStayInsideTheBudget(t *testing.T) {
	b := newMeasuredBox(t, smallestBudget)
	first, second := harness.WideZstd(turn("hi", 10, false))
	// A window becomes resident only once its memory is reused, so there are several waves.
	for range 4 {
		var uploads []*harness.Conn
		for range 24 {
			conn, err := b.SendHead(http.MethodPost, chatPath, b.key, "Content-Encoding: zstd", harness.ContentLength(len(first+second)))
			must(t, err)
			fmt.Fprint(conn, first)
			uploads = append(uploads, conn)
		}
		want(t, b.Do(http.MethodGet, "/healthz", "", nil), http.StatusOK)
		for _, conn := range uploads {
			fmt.Fprint(conn, second)
			_, err := conn.Answer(time.Minute)
			must(t, err)
			must(t, conn.Close())
		}
	}
	b.grewAtMost(t, promisedMiB)
}

func TestHugeAnswersStayInsideTheBudget(t *testing.T) {
	t.Parallel()
	const answerBytes = 150 << 20
	const tokens = answerBytes / len(enginetest.Word)
	text := enginetest.Orders{Tokens: tokens, TokensPerChunk: 4096, IgnoreCap: true}
	zipped := enginetest.Orders{Numbers: answerBytes / len(enginetest.EmbeddingNumber), Gzip: true}
	for name, request := range map[string]struct{ path, body string }{
		"embeddings":             {embeddingsPath, embeddingOf(enginetest.Orders{Numbers: zipped.Numbers})},
		"compressed embeddings":  {embeddingsPath, embeddingOf(zipped)},
		"text in one piece":      {chatPath, unstreamedManners[1].ordering(text, 100)},
		"text that is gathered":  {messagesPath, unstreamedManners[0].ordering(text, tokens)},
		"text that is sent back": {harness.Responses.Path, unstreamedManners[2].ordering(text, tokens)},
	} {
		t.Run(name, func(t *testing.T) {
			b := newMeasuredBox(t, smallestBudget)
			var clients sync.WaitGroup
			for range 2 {
				clients.Go(func() {
					resp, err := b.Open(t.Context(), http.MethodPost, request.path, b.key, request.body)
					if err != nil {
						t.Errorf("there is no answer: %v", err)
						return
					}
					_ = resp.Body.Close()
				})
			}
			clients.Wait()
			b.grewAtMost(t, promisedMiB)
		})
	}
}
