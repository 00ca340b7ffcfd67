package identifier

import (
	"strings"
	"testing"
)

func TestReference(t *testing.T) {
	for text, want := range map[string]string{
		"007": "007", " INV-1\t": "INV-1", "\u00a0Müller-1": "Müller-1", `="0012"`: "0012",
		"1E11": "1E11", "92598318.0": "92598318.0", "#1001": "#1001", "4111111111111111": "4111111111111111",
		"NOTPROVIDED": "", " nonref ": "", "NULL": "", `\N`: "", "": "",
		"card 4111111111111111": "", "4111 1111 1111 1111": "", "my order 5555-5555-5555-4444 thanks": "", "Amex 3782 822463 10005": "",
		// These pass the Luhn check too, but are ids.
		"Order 4111111111111111": "Order 4111111111111111", "ORD 2026 0302 1234 5670": "ORD 2026 0302 1234 5670",
		"RF18 4111 1111 1111 1112": "RF18 4111 1111 1111 1112", "21 00000 00003 13947 14300 09017": "21 00000 00003 13947 14300 09017",
	} {
		if got, err := Reference(text); got != want || err != nil {
			t.Errorf("Reference(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"1.23457E+11": "spreadsheet", "1,23457E+11": "spreadsheet", "1e+15": "spreadsheet", "#REF!": "spreadsheet",
		"M\xfcller": "`encoding`", "a\nb": "control", strings.Repeat("x", 256): "limit",
	} {
		if _, err := Reference(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Reference(%q): %v; want an error about %s", text, err, want)
		}
	}
}

func TestOrdinarySeesEveryByte(t *testing.T) {
	for size := 1; size <= 25; size++ {
		for at := range size {
			for b := range 256 {
				text := []byte(strings.Repeat("a", size))
				text[at] = byte(b)
				if (b <= ' ' || b > '~') && isOrdinary(string(text)) {
					t.Fatalf("%q passed as ordinary", text)
				}
			}
		}
	}
}
