package engine

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// countTimeout bounds one count of a prompt, however many calls it takes.
const countTimeout = 15 * time.Second

// tokenize posts body to /tokenize, and returns the answer's count or else the
// length of its list of tokens. It keeps none of the list in memory.
func (e *endpoint) tokenize(ctx context.Context, body []byte) (int64, error) {
	const path = "/tokenize"
	resp, err := e.transport.Do(ctx, http.MethodPost, path, body, nil)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return 0, &statusError{path, resp.StatusCode}
	}
	// A byte makes at most one token, whose number takes at most eight. The rest is for the template and images.
	limit := min(8*int64(len(body))+templateBytes, maxAnswerBytes)
	answer := io.LimitReader(resp.Body, limit)
	count, err := readTokenCount(jsontext.NewDecoder(answer))
	if err != nil {
		return 0, fmt.Errorf("read the answer of %s: %w", path, err)
	}
	_, _ = io.CopyN(io.Discard, answer, templateBytes) // A connection is used again only if it was read to its end.
	return count, nil
}

// templateBytes is what an answer about a prompt may hold beyond the prompt itself.
const templateBytes = 1 << 20

func readTokenCount(d *jsontext.Decoder) (int64, error) {
	if kind := d.PeekKind(); kind != '{' && kind != 0 { // Kind 0 is an error, which the next read returns.
		return 0, ErrNoTokenizer
	}
	listed := int64(-1)
	var key string
	for {
		token, err := d.ReadToken()
		if err != nil {
			return 0, err
		}
		depth := d.StackDepth()
		_, position := d.StackIndex(depth)
		switch {
		case depth == 0 && listed < 0:
			return 0, ErrNoTokenizer
		case depth == 0:
			return listed, nil
		case depth == 1 && position%2 == 1:
			key = token.String()
		case depth == 1 && key == "count" && token.Kind() == '0':
			return strconv.ParseInt(token.String(), 10, 64)
		case depth == 2 && key == "tokens":
			listed = position
		}
	}
}
