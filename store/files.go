package store

import (
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
)

var files = newTable("files", func(c *columns, f *reconcile.File) {
	text(c, "rail", &f.Rail)
	number(c, "version", &f.Version)
	text(c, "source", &f.Source)
	text(c, "path", &f.Path)
	word(c, "date", &f.Date)
	text(c, "state", &f.State)
	word(c, "taken_on", &f.TakenOn)
	text(c, "stamp", &f.Stamp)
	text(c, "sha256", &f.SHA256)
	number(c, "rows_read", &f.Rows)
	number(c, "rows_kept", &f.Kept)
	number(c, "rows_ignored", &f.Ignored)
	number(c, "payments", &f.Payments)
	number(c, "payments_with_key", &f.PaymentsWithKey)
	document(c, "proof", &f.Proof)
	text(c, "problem", &f.Problem)
})

var waivers = newTable("waivers", func(c *columns, w *reconcile.Waiver) {
	text(c, "source", &w.Source)
	word(c, "date", &w.Date)
})

// Files implements [engine.Tx].
func (tx *Tx) Files(rail string) ([]*reconcile.File, error) {
	return files.all(tx, "WHERE rail = $1 ORDER BY version", rail)
}

// AllFiles returns every rail's files, by date and source.
func (tx *Tx) AllFiles() ([]*reconcile.File, error) {
	return files.all(tx, "ORDER BY date, source, path, rail, version")
}

// SaveFiles implements [engine.Tx].
func (tx *Tx) SaveFiles(changes []engine.Change[reconcile.File]) error {
	var rows []*reconcile.File
	for _, change := range changes {
		if old := change.Old; old != nil {
			if err := tx.exec("DELETE FROM files WHERE rail = $1 AND version = $2", old.Rail, int64(old.Version)); err != nil {
				return err
			}
		}
		if change.New != nil {
			rows = append(rows, change.New)
		}
	}
	return files.insert(tx, rows...)
}

// Waivers implements [engine.Tx].
func (tx *Tx) Waivers() ([]reconcile.Waiver, error) {
	return values(waivers.all(tx, "ORDER BY date, source"))
}

// Waive records a waiver that is not yet there.
func (tx *Tx) Waive(waiver reconcile.Waiver) error { return waivers.insert(tx, &waiver) }
