package api

import (
	"net/http"

	"launchpad/internal/admin"
)

func (a *api) conversations() {
	report(a, operation{"GET /conversations", "list-conversations", http.StatusOK, admin.View, "List conversations"},
		admin.ConversationOptions, a.service.ParseConversations, a.service.Conversations)
	report(a, operation{"GET /conversations/turns", "get-conversation", http.StatusOK, admin.View, "Get a conversation, turn by turn"},
		admin.TurnOptions, a.service.ParseTurns, a.service.Conversation)
}
