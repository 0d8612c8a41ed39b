package alerts

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
)

// slackEscapes keeps a name such as "<!channel>" from being read as a mention or a link.
var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

type object = map[string]any

// slackMessage is the body for one of Slack's incoming webhooks.
func slackMessage(text string) object {
	return object{"text": slackEscapes.Replace(text), "mrkdwn": false}
}

// teamsMessage is the body for a Microsoft Teams workflow, which posts an Adaptive Card.
// The card has text runs, because a plain text block would read a name as Markdown.
func teamsMessage(event Event, link string) object {
	paragraph := func(text string) object {
		return object{"type": "RichTextBlock", "inlines": []object{{"type": "TextRun", "text": text}}}
	}
	var body []object
	for _, line := range event.paragraphs() {
		body = append(body, paragraph(line))
	}
	card := object{
		"$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
		"type":    "AdaptiveCard",
		"version": "1.2",
		"body":    body,
		"actions": []object{{"type": "Action.OpenUrl", "title": "Open Launchpad", "url": link}},
	}
	return object{"type": "message", "attachments": []object{{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}}}
}

func postToChat(ctx context.Context, address string, message object) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return post(ctx, address, http.Header{}, body)
}
