package config_test

import (
	"fmt"
	"strings"
	"testing"
)

// Loading a config connects to nothing.
const endpoint = "https://pay.example/actions"

var secret = strings.Repeat("abcd", 8)

func sendTo(url, more string) string {
	return fmt.Sprintf("send: {url: %q, secret: %s, %s}", url, secret, more)
}

func TestWhereAKeyWithNoRailIsSent(t *testing.T) {
	const other = "https://cards.example/actions"
	const cards = `rails:
  cards:
    settles_within_days: 3
    sources: {acquirer: {format: csv, files: "cards-{date}.csv"}}
    `
	for _, test := range []struct{ name, cards, upi, want string }{
		{"one URL for all", sendTo(endpoint, ""), sendTo(endpoint, ""), endpoint},
		{"two URLs", sendTo(other, ""), sendTo(endpoint, ""), ""},
		{"the first rail sends nothing", "", sendTo(endpoint, ""), ""},
		{"the last rail sends nothing", sendTo(other, ""), "", ""},
		{"keys_alone", sendTo(other, ""), sendTo(endpoint, "keys_alone: true"), endpoint},
	} {
		got := ""
		if send := mustLoad(t, edit{"rails:", cards + test.cards}, edit{"#rail", test.upi}).SendFor(""); send != nil {
			got = send.URL
			expect(t, "after_run", send.AfterRun, false)
		}
		expect(t, test.name, got, test.want)
	}
}
