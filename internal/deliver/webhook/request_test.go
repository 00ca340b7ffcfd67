package webhook

import (
	"testing"
	"time"

	"reconcile/internal/deliver"
)

func TestRetryAfter(t *testing.T) {
	for header, want := range map[string]time.Duration{"": 0, "7": 7 * time.Second, "-1": 0, "soon": 0, "99999999999999999999": deliver.MaxRetryAfter,
		"Mon, 02 Jan 2006 15:04:05 GMT": 0, "Fri, 01 Jan 2900 00:00:00 GMT": deliver.MaxRetryAfter} {
		if got := retryAfter(header); got != want {
			t.Errorf("%q gives %s, want %s", header, got, want)
		}
	}
}
