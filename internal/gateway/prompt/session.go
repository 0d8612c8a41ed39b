package prompt

import (
	"cmp"
	"fmt"
	"net/http"

	"launchpad/internal/dialect"
)

// Session returns the id that an agent's headers give to all the requests of one session, and that of the sub-agent which sent this one.
func Session(header http.Header) (id, subagent string) {
	// Codex gives each sub-agent a thread of its own.
	thread := header.Get("Thread-Id")
	id = cmp.Or(header.Get("X-Claude-Code-Session-Id"), header.Get("Session-Id"), thread, header.Get("X-Session-Id"))
	if thread != id {
		subagent = thread
	}
	return id, cmp.Or(header.Get("X-Claude-Code-Agent-Id"), subagent)
}

// SessionInBody returns the id in a request's body, or makes one from its opening
// that holds until the daemon stops. It is empty for a request that stands alone.
func SessionInBody(client string, req *dialect.Request) string {
	if req.Conversation != "" || len(req.Tools) == 0 && !Continues(nil, req) {
		return req.Conversation
	}
	h := newFieldHasher()
	h.addStrings(client)
	req.Opening(&h.field)
	h.endField()
	return fmt.Sprintf("%012x", h.all.Sum64()>>16)
}
