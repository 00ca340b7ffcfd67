package monitor_test

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"reconcile/internal/testkit/clitest"
)

// An alert on a metric that was renamed would never fire.
func TestTheManualAndItsAlertsNameExactlyTheMetricsThereAre(t *testing.T) {
	p := clitest.New(t, clitest.SQLite, oneRail+"monitoring: {textfile: metrics.prom}\n")
	p.Day(1).Pay("A", "succeeded", "1.00").Line("upi", "L1", "X", "debit", "5.00")
	p.Night(1)
	manual, err := os.ReadFile("../../../docs/monitoring.md")
	if err != nil {
		t.Fatal(err)
	}
	names := func(text string) []string {
		return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`reconcile_\w+`).FindAllString(text, -1))))
	}
	if written, named := names(p.Read("metrics.prom")), names(string(manual)); !slices.Equal(written, named) {
		t.Errorf("the textfile has %q\nthe manual has %q", written, named)
	}
}
