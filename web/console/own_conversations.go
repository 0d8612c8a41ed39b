package console

import (
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"

	"launchpad/meter"
)

// A developer's own conversations.
const (
	ownConversationsPath = ownPath + conversationsPath
	ownTurnsPath         = ownPath + turnsPath
)

func ownTurnsAddress(c meter.ConversationSummary) string {
	return address(ownTurnsPath, nil, "conversation", c.Conversation)
}

func (con *Console) showOwnConversations(c *gin.Context) {
	v := con.visit(c)
	if v.enterOwn() == "" {
		return
	}
	skip, _ := strconv.Atoi(c.Query("skip"))
	page, err := v.service.OwnConversations(v.who, skip)
	if err != nil {
		v.fail(err)
		return
	}
	v.render(http.StatusOK, ownConversationsPage(v, page, conversationPages(ownConversationsPath, nil, skip, page)))
}

func (con *Console) showOwnConversation(c *gin.Context) {
	v := con.visit(c)
	if v.enterOwn() == "" {
		return
	}
	conversation, err := v.service.OwnConversation(v.who, c.Query("conversation"), c.Query("before"))
	if err != nil {
		v.fail(err)
		return
	}
	v.render(http.StatusOK, ownConversationPage(&conversationView{visit: v, Conversation: conversation}))
}
