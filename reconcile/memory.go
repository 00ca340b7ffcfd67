package reconcile

import (
	"bytes"
	"encoding/gob"
	"slices"

	"reconcile/internal/records"
)

// memory is what a rail carries from one run to the next, beside its records.
// It is stored with encoding/gob, so field names are part of the store's format.
type memory struct {
	SettingsHash string
	Sources      []knownSource // a source's place here is its number in records
	Segments     []*segment    // oldest first; the last holds what is carried
	LastVersion  FileVersion
	LiveSince    Date   // the first date read from a live ledger
	Cursor       string // how far it has been read
	Gaps         []Gap

	KeysSince      Date // the first date for which a keys export is expected
	Keys           []*trackedKey
	DoubtedKeys    []string // of the book with no rail: its unfinished subjects
	SawKeyed       bool     // some payment has named its key
	SawPayment     bool
	Watched        map[uint64][]string // subjects of pending and unsettled failed payments, by hash of payment id
	Paired         map[uint64]bool     // hashes of subjects that may have a twin
	Links          []LineLink
	AgendaSize     int
	AgendaSettings string // the settings under which the agenda was made

	Batches []batch
	Credits []LineFact

	Day dayTally
}

type knownSource struct {
	Name  string
	Since Date
}

type segment struct {
	records.Segment
	Date Date
}

// A rail's memory is stored as piece 0, and its agenda, which after a wrong file
// has millions of entries, as the pieces that follow.
const entriesInPiece = 1 << 15

func (r *railState) save(tx Tx) error {
	if err := tx.SaveBook(r.book); err != nil {
		return err
	}
	r.AgendaSize = len(r.agenda)
	err, piece := savePiece(tx, r, 0, &r.memory), 0
	for entries := range slices.Chunk(r.agenda, entriesInPiece) {
		if piece++; err == nil {
			err = savePiece(tx, r, piece, &entries)
		}
	}
	return err
}

// checkNoBook makes sure that a rail with no book is new, and has not lost it.
func checkNoBook(tx Tx, rail string) error {
	data, err := tx.Memory(rail, 0)
	if err == nil && data != nil {
		err = records.ErrDamaged
	}
	return err
}

func (r *railState) load(tx Tx) error {
	if r.book.Date == 0 {
		return checkNoBook(tx, r.Name)
	}
	err := loadPiece(tx, r, 0, &r.memory)
	r.agenda = make(agenda, 0, r.AgendaSize)
	for piece := 1; err == nil && len(r.agenda) < r.AgendaSize; piece++ {
		var entries agenda
		err = loadPiece(tx, r, piece, &entries)
		r.agenda = append(r.agenda, entries...)
	}
	return err
}

func savePiece[Value memory | agenda](tx Tx, r *railState, piece int, value *Value) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return err
	}
	return tx.AddMemory(r.Name, piece, records.Seal(data.Bytes(), 0, int64(r.seed)+int64(piece)))
}

func loadPiece[Value memory | agenda](tx Tx, r *railState, piece int, value *Value) error {
	data, err := tx.Memory(r.Name, piece)
	if err == nil {
		data, err = records.Unseal(data, int64(r.seed)+int64(piece))
	}
	if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(data)).Decode(value)
}
