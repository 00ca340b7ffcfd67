// Package deliver carries actions to HTTP endpoints, exactly once.
//
// Every request is on record in the store before it is made, and that record is
// also the sender's claim on the action. docs/delivery.md has the protocol.
package deliver

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// Address is where an endpoint is, and how it knows us.
type Address struct {
	URL       string
	StatusURL string // holds {action_id}; empty if the endpoint cannot be asked
	Secret    string // as Standard Webhooks writes it
	AllowHTTP bool   // to hosts other than loopback
}

// Limits bound the work for one endpoint. All but KeyLifetime are above zero.
type Limits struct {
	Timeout     time.Duration // for one request
	Concurrency int
	MaxAttempts int           // sends of one action, and questions in a row about it
	KeyLifetime time.Duration // how long the endpoint remembers an idempotency key
	Backoff     time.Duration // before the first retry
}

// Endpoint is a checked address with its limits.
type Endpoint struct {
	Limits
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

// NewEndpoint connects to nothing. Its errors start with the setting at fault,
// and never show a value.
func NewEndpoint(address Address, limits Limits) (*Endpoint, error) {
	encoded := strings.TrimPrefix(strings.TrimSpace(address.Secret), "whsec_")
	key, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(key) < minSecretBytes {
		return nil, fmt.Errorf("secret: give at least %d random bytes in base64, as from `openssl rand -base64 32`", minSecretBytes)
	}
	e := &Endpoint{Limits: limits, url: address.URL, statusURL: address.StatusURL, secrets: []string{encoded}}
	if e.signer, err = standardwebhooks.NewWebhookRaw(key); err != nil {
		return nil, fmt.Errorf("secret: %w", err)
	}
	if e.host, err = e.admit(e.url, address.AllowHTTP); err != nil {
		return nil, fmt.Errorf("url: %w", err)
	}
	if e.canBeAsked() {
		if _, err = e.admit(e.statusURL, address.AllowHTTP); err != nil {
			return nil, fmt.Errorf("status_url: %w", err)
		}
		if !strings.Contains(e.statusURL, idPlaceholder) {
			return nil, fmt.Errorf("status_url: must have %s in its path or query", idPlaceholder)
		}
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 0, limits.Concurrency
	e.client = &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return e, nil
}

func (e *Endpoint) canBeAsked() bool { return e.statusURL != "" }

// admit checks a URL, notes its credentials as secrets, and returns its host.
func (e *Endpoint) admit(text string, allowHTTP bool) (host string, err error) {
	address, err := url.Parse(text)
	switch {
	case err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http":
		return "", errors.New("give a URL such as https://payments.example.com/actions")
	case address.Scheme == "http" && !allowHTTP && !IsLoopback(address.Hostname()):
		return "", errors.New("plain HTTP is only for loopback; use https, or set allow_http on a network that you trust")
	}
	if address.User != nil {
		name := address.User.Username()
		password, _ := address.User.Password()
		e.secrets = append(e.secrets, base64.StdEncoding.EncodeToString([]byte(name+":"+password)), password, name)
	}
	for _, values := range address.Query() {
		e.secrets = append(e.secrets, values...)
	}
	if len(address.Path) > 1 { // some services put a token there
		e.secrets = append(e.secrets, address.Path)
	}
	return address.Host, nil
}

// IsLoopback reports whether a host is this machine, so that plain HTTP to it is private.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}
