package store

import (
	"fmt"

	"reconcile/reconcile/engine"
)

func eachBlock(each func(engine.Block)) func(row) error {
	return func(r row) error {
		each(engine.Block{ID: r.int(0), Data: r.bytes(1)})
		return nil
	}
}

// PutBlocks implements [engine.Tx].
func (tx *Tx) PutBlocks(blocks []engine.Block) error {
	rows := make([][]any, len(blocks))
	for i, block := range blocks {
		rows[i] = []any{block.ID, block.Data}
	}
	if err := tx.insert("blocks", []string{"id", "data"}, rows); err != nil {
		return fmt.Errorf("writing to the store: %w", err)
	}
	return nil
}

// Blocks implements [engine.Tx].
func (tx *Tx) Blocks(ids []int64, each func(engine.Block)) error {
	return inBatches(ids, func(list string, args []any) error {
		return tx.query("SELECT id, data FROM blocks WHERE id IN "+list, args, eachBlock(each))
	})
}

// BlockRange implements [engine.Tx].
func (tx *Tx) BlockRange(from, to int64, each func(engine.Block)) error {
	return tx.query("SELECT id, data FROM blocks WHERE id >= $1 AND id < $2 ORDER BY id", []any{from, to}, eachBlock(each))
}

// DeleteBlocks implements [engine.Tx].
func (tx *Tx) DeleteBlocks(from, to int64) error {
	return tx.exec("DELETE FROM blocks WHERE id >= $1 AND id < $2", from, to)
}
