package codec

import (
	"crypto/sha256"
	"encoding/hex"
	"reflect"
	"testing"

	"reconcile/reconcile"
)

// Stores hold the bytes in these tests. If one must change, so must the store's format.

func money(minor int64, code string) reconcile.Money {
	currency, _ := reconcile.ParseCurrency(code)
	return reconcile.Money{Minor: minor, Currency: currency}
}

func expectBytes(t *testing.T, got []byte, want string) {
	t.Helper()
	if hex.EncodeToString(got) != want {
		t.Errorf("got %x", got)
	}
}

func TestFacts(t *testing.T) {
	origin := reconcile.Origin{File: 70_000, Date: 20_000}
	want := reconcile.Facts{
		Payments: []reconcile.PaymentRow{{Origin: origin, Gone: true, Payment: reconcile.Payment{
			ID: "p", ClientID: "c", IdemKey: "k", OrderID: "ö", Amount: money(reconcile.MaxMinor, "INR"), Refunded: 5, Captured: 4, HasCaptured: true,
			Status: reconcile.Pending, FullyRefunded: true, CreatedAt: -1, ChangedAt: -9, Row: 1 << 30}}},
		Lines: []reconcile.LineRow{
			{Origin: origin, Source: 127, Line: reconcile.Line{
				ID: "l", Type: reconcile.Chargeback, Status: reconcile.LineDeclined, Direction: reconcile.Out, Amount: money(1, "USD"), Fee: -3,
				Converted: money(80, "INR"), ProviderID: "d", ParentID: "ch", Reason: "AM04", Booking: 7, PayoutID: "po", Net: money(-9, "INR")}},
			{Origin: origin, Line: reconcile.Line{Type: reconcile.Debit, Amount: money(0, "INR"), OccurredAt: 1 << 31, Row: 2}},
		},
	}
	record := Encode(&want) + WasException
	expectBytes(t, []byte(record), "1f03204ed225ffff99a6eaafe301f0a204808080800405ffffffffffffffffff01017002c3b60163016b0f04"+
		"f892204e645601f0a204007f016c07f7ffffffffffffffff01d24b02706f05016402636804414d303450d24b"+
		"0404204ed22500f0a204020000808080800802")

	var got reconcile.Facts
	if wasException, err := Decode(&got, record); err != nil || !wasException || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %t, %v", got, wasException, err)
	}
	if _, err := Decode(&got, record[:len(record)-2]); err == nil {
		t.Error("a record that was cut short was read")
	}
}

func TestParentEntries(t *testing.T) {
	want := []ParentEntry{{File: 3, MatchKey: "A"}, {File: 300, MatchKey: "B", Return: "fact"}}
	record := AppendParentEntry(AppendParentEntry(nil, want[0]), want[1])
	expectBytes(t, record, "03014100ac0201420466616374")
	if got, err := DecodeParentEntries(nil, string(record)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

// fill gives every field a value that comes from its name, and every list one element.
// So a field that is added, renamed or given another's number changes the bytes.
func fill(v reflect.Value, name string) {
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			fill(value, field.Name)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), name)
	case reflect.Array:
		fill(v.Index(0), name)
	case reflect.String:
		v.SetString(name[:2] + "\xff") // which is no UTF-8
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(len(name) + int(name[0])).Convert(v.Type()))
	}
}

func TestRailState(t *testing.T) {
	var want, got RailState
	fill(reflect.ValueOf(&want).Elem(), "")
	data, err := want.Encode()
	if err != nil {
		t.Fatal(err)
	}
	sum := sha256.Sum256(data)
	expectBytes(t, sum[:], "8e4a497d7d61adac7ab89d86a4385b4f689c11cc6c0c752660d15053a2a33185")
	if err := got.Decode(data); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if err := got.Decode([]byte{0xa1, 0x18, 99, 1}); err == nil {
		t.Error("a field that is not known was dropped in silence")
	}
}

func TestAStateMayHaveManyKeys(t *testing.T) {
	data, err := (&RailState{Keys: make([]Key, 200_000)}).Encode()
	var got RailState
	if err != nil || got.Decode(data) != nil || len(got.Keys) != 200_000 {
		t.Errorf("%d keys came back, %v", len(got.Keys), err)
	}
}
