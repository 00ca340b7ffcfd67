package sources_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"reconcile/reconcile"
	"reconcile/sources"
)

// The file fills the reader's buffer many times, and its dates, zones and words keep changing.
func TestBorrowedRowsAreTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const rows = 20_000
	var data strings.Builder
	fmt.Fprintf(&data, "line_id,reference,type,amount,currency,occurred_at\nTotal,,,%d,,\n", rows)
	for i := range rows {
		fmt.Fprintf(&data, "L%05d,\"R%05d\",%s,1,INR,2026-03-0%dT10:00:00+0%d:00\n", i, i, []string{"debit", "Debit"}[i%2], 1+random.IntN(2), random.IntN(2))
	}
	read := func(borrows bool) string {
		in, got := inputOf(data.String()), &strings.Builder{}
		in.Borrows = borrows
		proof, err := readerOf(t, sources.Lines, "")(in, func(l *reconcile.Line) error {
			_, err := fmt.Fprintln(got, *l)
			return err
		})
		if err != nil || len(proof.Checks) != 1 {
			t.Fatalf("got %v, %v", proof, err)
		}
		return got.String()
	}
	if read(true) != read(false) {
		t.Error("the rows differ")
	}
}
