// Package webhook delivers actions as signed HTTP requests. docs/delivery.md has the protocol.
package webhook

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"reconcile/internal/config"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// Address is where an endpoint is, and how it knows us.
type Address struct {
	URL       string
	StatusURL string // holds {action_id}; empty if the endpoint cannot be asked
	Secret    string // as Standard Webhooks writes it
	AllowHTTP bool   // to hosts other than loopback
}

// Webhook is a checked address. It implements [deliver.Provider].
type Webhook struct {
	url, statusURL string
	host           string // all of the URL that is fit to show
	signer         *standardwebhooks.Webhook
	secrets        []string // that an answer might echo
	client         *http.Client
}

const (
	idPlaceholder  = "{action_id}"
	minSecretBytes = 24 // the least that Standard Webhooks allows
)

// New connects to nothing. Its errors start with the setting at fault,
// and never show a value.
func New(address Address, concurrency int) (*Webhook, error) {
	encoded := strings.TrimPrefix(strings.TrimSpace(address.Secret), "whsec_")
	key, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(key) < minSecretBytes {
		return nil, fmt.Errorf("secret: give at least %d random bytes in base64, as from `openssl rand -base64 32`", minSecretBytes)
	}
	w := &Webhook{url: address.URL, statusURL: address.StatusURL, secrets: []string{encoded}}
	if w.signer, err = standardwebhooks.NewWebhookRaw(key); err != nil {
		return nil, fmt.Errorf("secret: %w", err)
	}
	if w.host, err = w.admit(w.url, address.AllowHTTP); err != nil {
		return nil, fmt.Errorf("url: %w", err)
	}
	if w.CanBeAsked() {
		if _, err = w.admit(w.statusURL, address.AllowHTTP); err != nil {
			return nil, fmt.Errorf("status_url: %w", err)
		}
		if !strings.Contains(w.statusURL, idPlaceholder) {
			return nil, fmt.Errorf("status_url: must have %s in its path or query", idPlaceholder)
		}
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 0, concurrency
	w.client = &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return w, nil
}

// Host implements [deliver.Provider].
func (w *Webhook) Host() string { return w.host }

// CanBeAsked implements [deliver.Provider].
func (w *Webhook) CanBeAsked() bool { return w.statusURL != "" }

// CloseIdleConnections implements [deliver.Provider].
func (w *Webhook) CloseIdleConnections() { w.client.CloseIdleConnections() }

// admit checks a URL, notes its credentials as secrets, and returns its host.
func (w *Webhook) admit(text string, allowHTTP bool) (host string, err error) {
	address, err := url.Parse(text)
	switch {
	case err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http":
		return "", errors.New("give a URL such as https://payments.example.com/actions")
	case address.Scheme == "http" && !allowHTTP && !config.IsLoopback(address.Hostname()):
		return "", errors.New("plain HTTP is only for loopback; use https, or set allow_http on a network that you trust")
	}
	if address.User != nil {
		name := address.User.Username()
		password, _ := address.User.Password()
		w.secrets = append(w.secrets, base64.StdEncoding.EncodeToString([]byte(name+":"+password)), password, name)
	}
	for _, values := range address.Query() {
		w.secrets = append(w.secrets, values...)
	}
	if len(address.Path) > 1 { // some services put a token there
		w.secrets = append(w.secrets, address.Path)
	}
	return address.Host, nil
}
