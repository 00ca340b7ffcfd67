package store

import (
	"slices"

	"reconcile/reconcile"
	"reconcile/reconcile/engine"
)

var rails = newTable("rails", func(c *columns, b *engine.RailStatus) {
	text(c, "rail", &b.Rail)
	word(c, "start_date", &b.Start)
	word(c, "date", &b.Date)
	flag(c, "stopped", &b.Stopped)
})

// Rails implements [engine.Tx].
func (tx *Tx) Rails() ([]*engine.RailStatus, error) { return rails.all(tx, "ORDER BY rail") }

// SaveRail implements [engine.Tx].
func (tx *Tx) SaveRail(status *engine.RailStatus) error {
	for _, table := range []string{"rails", "rail_states"} {
		if err := tx.exec("DELETE FROM "+table+" WHERE rail = $1", status.Rail); err != nil {
			return err
		}
	}
	return rails.insert(tx, status)
}

// AddState implements [engine.Tx].
func (tx *Tx) AddState(rail string, piece int, data []byte) error {
	return tx.exec("INSERT INTO rail_states (rail, piece, data) VALUES ($1, $2, $3)", rail, int64(piece), data)
}

// State implements [engine.Tx].
func (tx *Tx) State(rail string, piece int) (data []byte, err error) {
	err = tx.query("SELECT data FROM rail_states WHERE rail = $1 AND piece = $2", []any{rail, int64(piece)}, func(r row) error {
		data = slices.Clone(r.bytes(0))
		return nil
	})
	return data, err
}

// LatestDate returns the latest reconciled date, or zero before the first run.
func (tx *Tx) LatestDate() (latest reconcile.Date, err error) {
	all, err := tx.Rails()
	return engine.LatestDate(all), err
}
