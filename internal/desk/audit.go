package desk

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"

	"reconcile/store"
)

// TrailRow is an audit entry as it is listed, exported and hashed.
type TrailRow struct {
	Seq     string `csv:"seq" json:"seq"`
	At      string `csv:"at" json:"at"`
	By      string `csv:"by" json:"by"`
	OSUser  string `csv:"os_user" json:"os_user"`
	Verb    string `csv:"verb" json:"verb"`
	Target  string `csv:"target" json:"target"`
	Subject string `csv:"subject" json:"subject"`
	What    string `csv:"what" json:"what"`
	Note    string `csv:"note" json:"note"`
	Hash    string `csv:"hash" json:"hash"`
}

// RowOf returns an entry's row.
func RowOf(e *store.AuditEntry) TrailRow {
	return TrailRow{strconv.FormatInt(e.Seq, 10), e.At.UTC().Format("2006-01-02T15:04:05.000Z"),
		e.Person, e.OSUser, e.Verb, e.Target, string(e.Subject), e.What, e.Note, e.Hash}
}

// hashAfter is the SHA-256 of the hash before and the row's other fields, each
// written as its length in bytes, a colon and its text.
func (r *TrailRow) hashAfter(before string) string {
	var data []byte
	for _, field := range []string{before, r.Seq, r.At, r.By, r.OSUser, r.Verb, r.Target, r.Subject, r.What, r.Note} {
		data = append(append(strconv.AppendInt(data, int64(len(field)), 10), ':'), field...)
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func appendToTrail(tx *store.Tx, entries []*store.AuditEntry) error {
	last, err := tx.LastAudit()
	if err != nil {
		return err
	}
	for _, entry := range entries {
		entry.Seq = last.Seq + 1
		row := RowOf(entry)
		entry.Hash = row.hashAfter(last.Hash)
		last = *entry
	}
	return tx.AppendAudit(entries)
}

// Verifier checks a trail, row by row from the first.
type Verifier struct {
	// Anchor is a hash that was noted earlier, somewhere safe, and must still be
	// in the trail. Only that shows a trail that was cut short or written anew.
	Anchor   string
	Count    int
	Head     string // the last row's hash
	anchored bool
}

// Add checks the next row.
func (v *Verifier) Add(row TrailRow) error {
	v.Count++
	if row.Seq != strconv.Itoa(v.Count) {
		return fmt.Errorf("the audit trail is broken: entry %d is missing", v.Count)
	}
	if row.hashAfter(v.Head) != row.Hash {
		return fmt.Errorf("the audit trail is broken: entry %d is not as it was written", v.Count)
	}
	v.Head, v.anchored = row.Hash, v.anchored || row.Hash == v.Anchor
	return nil
}

// Finish checks that the anchor, if any, was found.
func (v *Verifier) Finish() error {
	if v.Anchor != "" && !v.anchored {
		return fmt.Errorf("the audit trail is broken: no entry has the hash %s, so it was cut short or written anew", v.Anchor)
	}
	return nil
}
