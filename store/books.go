package store

import "reconcile/reconcile"

var books = newTable("books", func(c *columns, b *reconcile.Book) {
	text(c, "rail", &b.Rail)
	word(c, "start_date", &b.Start)
	word(c, "date", &b.Date)
	flag(c, "stopped", &b.Stopped)
})

var memories = newTable("books", func(c *columns, b *reconcile.Book) {
	books.visit(c, b)
	blob(c, "memory", &b.Memory)
})

// Books implements [reconcile.Tx].
func (tx *Tx) Books() ([]*reconcile.Book, error) { return books.all(tx, "ORDER BY rail") }

// Memory implements [reconcile.Tx].
func (tx *Tx) Memory(rail string) ([]byte, error) {
	found, err := memories.all(tx, "WHERE rail = $1", rail)
	if len(found) == 0 {
		return nil, err
	}
	return found[0].Memory, err
}

// SaveBook implements [reconcile.Tx].
func (tx *Tx) SaveBook(book *reconcile.Book) error {
	if err := tx.exec("DELETE FROM books WHERE rail = $1", book.Rail); err != nil {
		return err
	}
	return memories.insert(tx, book)
}

// LatestDate returns the latest reconciled date, or zero before the first run.
func (tx *Tx) LatestDate() (latest reconcile.Date, err error) {
	all, err := tx.Books()
	for _, book := range all {
		latest = max(latest, book.Date)
	}
	return latest, err
}
