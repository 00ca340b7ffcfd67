package monitor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"reconcile/internal/report/listing"
	"reconcile/reconcile"
)

const (
	postTries   = 3
	postTimeout = 5 * time.Second
	longestLine = 1000 // bytes, so that a whole notice stays within what chat services take
)

// asText keeps a file's name or a cell from becoming a link or a mention. Slack
// needs only the entities; a zero-width space stops the Markdown and bare
// mentions of the services that copy its webhooks.
var asText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b", "](", "]\u200b(", "://", ":\u200b//")

// A redirect would carry the message to where nobody asked for it to go.
var webhookClient = &http.Client{Timeout: postTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Post sends lines of plain text to a Slack-compatible webhook. Its URL is a
// secret, and is in no error.
func Post(ctx context.Context, webhook string, lines ...string) error {
	var text []string
	for _, line := range lines {
		if line = listing.Printable(reconcile.MaskCards(line)); len(line) > longestLine {
			line = strings.ToValidUTF8(line[:longestLine], "") + "…"
		}
		text = append(text, asText.Replace(line))
	}
	body, err := json.Marshal(struct {
		Text     string `json:"text"`
		Markdown bool   `json:"mrkdwn"`
	}{Text: strings.Join(text, "\n")})
	if err == nil {
		_, err = backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, postOnce(ctx, webhook, body) }, backoff.WithMaxTries(postTries))
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if err != nil {
		return fmt.Errorf("monitoring.webhook: the notice was not sent: %w", err)
	}
	return nil
}

func postOnce(ctx context.Context, webhook string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, webhook, bytes.NewReader(body))
	if err != nil {
		return backoff.Permanent(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := webhookClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	status := response.StatusCode
	err = fmt.Errorf("the answer was %d %s", status, http.StatusText(status)) // its own words might echo the URL
	switch {
	case status/100 == 2:
		return nil
	case status/100 == 5 || status == http.StatusTooManyRequests:
		return err
	}
	return backoff.Permanent(err)
}
