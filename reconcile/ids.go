package reconcile

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
)

// An id comes from what the thing is and from nothing else, so that any rerun,
// on any store, gives the same one. Receivers keep action ids as idempotency
// keys: a change to what goes into one, [Money.String] included, pays refunds twice.

// ActionID names an action. debit says which debit a reversal returns.
func ActionID(i *Instruction, key MatchKey, debit string) string {
	owner := []string{i.PaymentID, "", ""}
	if i.PaymentID == "" {
		owner = []string{"", i.ClientID, i.IdemKey}
	}
	return stableID("act_", key, append(owner, i.Rail, string(i.Kind), debit)...)
}

// MismatchID names a finding. reusedOn is when the reference was taken up afresh,
// if it was. further is set for each currency of a finding after its first.
func MismatchID(place Place, finding Finding, reusedOn Date, further Currency) string {
	return stableID("mis_", place.MatchKey, place.Rail, string(finding), reusedOn.String()+further.String())
}

// stableID starts with the match key's hash, which keeps the store's index in order.
func stableID(prefix string, key MatchKey, parts ...string) string {
	data := appendText(make([]byte, 0, 256), string(key))
	for _, part := range parts {
		data = appendText(data, part)
	}
	sum := sha256.Sum256(data)
	binary.BigEndian.PutUint32(sum[:], key.Hash())
	return prefix + hex.EncodeToString(sum[:12])
}

func appendText(data []byte, text string) []byte {
	return append(binary.AppendUvarint(data, uint64(len(text))), text...)
}
