package prompt

import (
	"net/http"
	"strconv"
	"testing"

	"launchpad/internal/dialect"
)

func TestAClientWithVeryManyConversationsLosesOnlyItsOwn(t *testing.T) {
	key := func(client string, session int) uint64 {
		return ConversationKey(client, "coder", http.Header{"Session-Id": {strconv.Itoa(session)}}, &dialect.Request{})
	}
	memory := NewConversations()
	memory.Remember(key("quiet", 0), Turn{Prompt: 1}, Turn{})
	for session := range 2 * conversationsKept {
		memory.Remember(key("flood", session), Turn{Prompt: 1}, Turn{})
	}
	if !memory.Contains(key("quiet", 0)) || memory.Len() != 1+keptOfOneClient {
		t.Errorf("the quiet client's is kept: %t, among %d", memory.Contains(key("quiet", 0)), memory.Len())
	}
}
