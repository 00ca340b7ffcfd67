package codec

import (
	"encoding/binary"

	"reconcile/reconcile"
)

// ParentEntry is one line in the record of a provider's id: a debit that has the
// id, or a return that names it as its parent.
type ParentEntry struct {
	File     reconcile.FileVersion // zero for a debit from format 2, which did not say
	MatchKey reconcile.MatchKey    // a debit's reference, or where a return goes if it has no parent
	Return   string                // the return's fact; empty for a debit
}

// AppendParentEntry adds an entry to a record.
func AppendParentEntry(data []byte, e ParentEntry) []byte {
	return appendText(appendText(binary.AppendUvarint(data, uint64(e.File)), string(e.MatchKey)), e.Return)
}

// DecodeParentEntries appends the entries of a record to list.
func DecodeParentEntries(list []ParentEntry, record string) ([]ParentEntry, error) {
	d := decoder{data: record}
	for d.more() {
		list = append(list, ParentEntry{reconcile.FileVersion(d.number()), reconcile.MatchKey(d.text()), d.text()})
	}
	return list, d.err()
}
