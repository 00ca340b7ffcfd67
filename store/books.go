package store

import (
	"slices"

	"reconcile/reconcile"
)

var books = newTable("books", func(c *columns, b *reconcile.Book) {
	text(c, "rail", &b.Rail)
	word(c, "start_date", &b.Start)
	word(c, "date", &b.Date)
	flag(c, "stopped", &b.Stopped)
})

// Books implements [reconcile.Tx].
func (tx *Tx) Books() ([]*reconcile.Book, error) { return books.all(tx, "ORDER BY rail") }

// SaveBook implements [reconcile.Tx].
func (tx *Tx) SaveBook(book *reconcile.Book) error {
	for _, table := range []string{"books", "memories"} {
		if err := tx.exec("DELETE FROM "+table+" WHERE rail = $1", book.Rail); err != nil {
			return err
		}
	}
	return books.insert(tx, book)
}

// AddMemory implements [reconcile.Tx].
func (tx *Tx) AddMemory(rail string, piece int, data []byte) error {
	return tx.exec("INSERT INTO memories (rail, piece, data) VALUES ($1, $2, $3)", rail, int64(piece), data)
}

// Memory implements [reconcile.Tx].
func (tx *Tx) Memory(rail string, piece int) (data []byte, err error) {
	err = tx.query("SELECT data FROM memories WHERE rail = $1 AND piece = $2", []any{rail, int64(piece)}, func(r row) error {
		data = slices.Clone(r.bytes(0))
		return nil
	})
	return data, err
}

// LatestDate returns the latest reconciled date, or zero before the first run.
func (tx *Tx) LatestDate() (latest reconcile.Date, err error) {
	all, err := tx.Books()
	for _, book := range all {
		latest = max(latest, book.Date)
	}
	return latest, err
}
