package alerts

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// client follows no redirect: alerts go only where an administrator said.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// postToWebhook posts an event, signed as Standard Webhooks specifies. Its text is for a chat service that shows only that.
func (w *Watcher) postToWebhook(ctx context.Context, address string, key []byte, event Event) error {
	body, err := json.Marshal(struct {
		Event
		Text string `json:"text"`
	}{event, slackEscapes.Replace(w.text(event, event.Page))})
	if err != nil {
		return err
	}
	now := time.Now()
	signer, _ := webhooks.NewWebhookRaw(key) // Neither call can fail.
	signature, _ := signer.Sign(event.ID, now, body)
	header := http.Header{}
	header.Set(webhooks.HeaderWebhookID, event.ID)
	header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(webhooks.HeaderWebhookSignature, signature)
	return post(ctx, address, header, body)
}

// post sends JSON. Its error does not hold the address, which may be a secret.
func post(ctx context.Context, address string, header http.Header, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header = header
	req.Header.Set("Content-Type", "application/json")
	resp, err := client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	return nil
}
