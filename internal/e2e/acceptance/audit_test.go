package acceptance

import (
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"reconcile/internal/testkit/clitest"
	"reconcile/internal/testkit/pgtest"
)

// rewriteTrail does what only the store's owner can: it lifts the guard first.
func (s *story) rewriteTrail(store clitest.Store, sql string) {
	s.t.Helper()
	if store == clitest.Postgres {
		pgtest.Exec(s.t, s.Store, "SET search_path = reconcile; ALTER TABLE audit DISABLE TRIGGER USER;"+sql)
		return
	}
	conn, err := sqlite3.Open(s.Path(s.Store))
	if err != nil {
		s.t.Fatal(err)
	}
	defer conn.Close()
	if err := conn.Exec("DROP TRIGGER IF EXISTS audit_no_update; DROP TRIGGER IF EXISTS audit_no_delete;" + sql); err != nil {
		s.t.Fatal(err)
	}
}

func TestAuditShowsATrailThatWasChanged(t *testing.T) {
	t.Parallel()
	clitest.EachStore(t, func(t *testing.T, store clitest.Store) {
		s := newStory(t, store, within(0))
		s.Day(1).Each("U", 4, func(d clitest.Day, reference string) { debit(d, reference, "d1") })
		s.Night(1)
		s.OK("actions", "approve", "--rail", "upi", "--yes", "--by", "first", "--note", "checked")
		words := strings.Fields(s.OK("audit", "verify"))
		anchor := words[len(words)-1]

		export := s.OK("audit", "list", "--json")
		s.Write("trail.json", export)
		s.OK("audit", "verify", "--file", "trail.json", "--anchor", anchor)
		s.Write("trail.json", strings.Replace(export, "checked", "ordered", 1))
		s.says(s.Expect(1, "audit", "verify", "--file", "trail.json").Stderr, "entry 1")

		s.rewriteTrail(store, "DELETE FROM audit WHERE seq = 4")
		s.says(s.Expect(1, "audit", "verify", "--anchor", anchor).Stderr, "cut short")
		s.rewriteTrail(store, "UPDATE audit SET person = 'second' WHERE seq = 3")
		s.says(s.Expect(1, "audit", "verify").Stderr, "entry 3")
		s.rewriteTrail(store, "DELETE FROM audit WHERE seq = 2")
		s.says(s.Expect(1, "audit", "verify").Stderr, "entry 2")
	})
}
