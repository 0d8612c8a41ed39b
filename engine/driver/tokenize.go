package driver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

const (
	// countTimeout bounds one count of a prompt, however many calls it takes.
	countTimeout = 15 * time.Second
	// templateBytes is what an answer about a prompt may hold beyond the prompt itself.
	templateBytes = 1 << 20
)

// ErrNoTokenizer says that the engine cannot count tokens.
var ErrNoTokenizer = errors.New("no tokenizer is available")

// CountTokens returns the length of a chat request's prompt, by the engine's own template and tokenizer.
func (s *Server) CountTokens(ctx context.Context, c *Client, chat []byte) (int64, error) {
	if s.count == nil {
		return 0, ErrNoTokenizer
	}
	ctx, cancel := context.WithTimeout(ctx, countTimeout)
	defer cancel()
	count, err := s.count(ctx, c, chat)
	if IsMissing(err) {
		return 0, ErrNoTokenizer
	}
	return count, err
}

// countByChat asks a /tokenize that takes messages and tools, as vLLM's does.
func countByChat(ctx context.Context, c *Client, chat []byte) (int64, error) {
	body := append(make([]byte, 0, len(chat)), '{')
	for key, value := range gjson.ParseBytes(chat).ForEach {
		switch key.Str {
		case "model", "messages", "tools", "reasoning_effort", "chat_template_kwargs", "add_generation_prompt", "continue_final_message":
			if len(body) > 1 {
				body = append(body, ',')
			}
			body = append(body, key.Raw...)
			body = append(body, ':')
			body = append(body, value.Raw...)
		}
	}
	return c.tokenize(ctx, append(body, '}'))
}

// tokenize posts body to /tokenize, and returns the answer's count or else the
// length of its list of tokens. It keeps none of the list in memory.
func (c *Client) tokenize(ctx context.Context, body []byte) (int64, error) {
	const path = "/tokenize"
	resp, err := c.HTTP.Do(ctx, http.MethodPost, path, body, nil)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return 0, &StatusError{Path: path, Status: resp.StatusCode}
	}
	// A byte makes at most one token, whose number takes at most eight bytes.
	answer := io.LimitReader(resp.Body, min(8*int64(len(body))+templateBytes, maxAnswerBytes))
	count, err := readTokenCount(jsontext.NewDecoder(answer))
	if err != nil {
		return 0, fmt.Errorf("read the answer of %s: %w", path, err)
	}
	_, _ = io.CopyN(io.Discard, answer, templateBytes) // A connection is used again only if it was read to its end.
	return count, nil
}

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
		_, position := d.StackIndex(depth) // In an object, names and values each take one position.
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
