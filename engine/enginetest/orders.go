package enginetest

import (
	"encoding/hex"
	"encoding/json"
	"regexp"
	"strings"
	"time"
)

// Word is the text of every token that a Puppet makes.
const Word = "zqx "

// Orders tell a Puppet how to answer. They travel in the prompt, so a client
// chooses how the engine behaves. The zero value asks for a sound, empty answer.
type Orders struct {
	// Name is what Runs counts the request under. A request with no name is not counted.
	Name string `json:",omitempty"`
	// Tokens is the length of each choice, unless the request's cap is lower.
	Tokens int `json:",omitempty"`
	// TokensPerChunk is 1 by default.
	TokensPerChunk int  `json:",omitempty"`
	IgnoreCap      bool `json:",omitempty"`
	// Delay passes before the headers are sent, and Pace before each chunk.
	Delay time.Duration `json:",omitempty"`
	Pace  time.Duration `json:",omitempty"`
	// Failure is what happens after the content, in place of the proper end.
	Failure Failure `json:",omitempty"`
	// Usage is a JSON object that is reported in place of the true counts.
	Usage string `json:",omitempty"`
	// Gzip compresses the answer, whatever the request accepts.
	Gzip bool `json:",omitempty"`
	// StreamType replaces the Content-Type of a stream.
	StreamType string `json:",omitempty"`
	// OnePiece answers in one piece even if the request asks for a stream.
	OnePiece bool `json:",omitempty"`
	// Echo makes the request's own body the text of the answer, as one token.
	Echo bool `json:",omitempty"`
	// Numbers is the length of an embedding.
	Numbers int `json:",omitempty"`
}

// Failure is a way for an answer to go wrong.
type Failure string

// These are the failures that a Puppet can be ordered to have.
const (
	ServerError     Failure = "server error"      // The engine reports an error with code 500.
	RequestError    Failure = "request error"     // The engine reports an error with code 400.
	ErrorAfterUsage Failure = "error after usage" // The engine reports its counts, and then an error.
	Garbage         Failure = "garbage"           // The engine sends what is not JSON.
	EarlyEnd        Failure = "early end"         // The body ends cleanly, but the answer has not.
	Disconnect      Failure = "disconnect"        // The connection is dropped.
	Silence         Failure = "silence"           // Nothing more is sent until the caller hangs up.
	Crash           Failure = "crash"             // The process exits. It is only for PuppetCommand.
)

// Prompt is the text that carries the orders. It can stand anywhere in a request.
func (o Orders) Prompt() string {
	return "orders " + hex.EncodeToString([]byte(encode(o))) + "."
}

var ordersPattern = regexp.MustCompile(`orders ([0-9a-f]+)\.`)

// ordersIn finds the first orders in a request. A request with none gets one token.
func ordersIn(body []byte) Orders {
	plain := Orders{Tokens: 1, Numbers: 1}
	match := ordersPattern.FindSubmatch(body)
	if match == nil {
		return plain
	}
	var orders Orders
	if json.NewDecoder(hex.NewDecoder(strings.NewReader(string(match[1])))).Decode(&orders) != nil {
		return plain
	}
	return orders
}
