package report_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"reconcile/internal/report"
)

var ids = []string{"act_0123456789abcdef01234567", "act_aaaaaaaaaaaaaaaaaaaaaaaa", "act_ffffffffffffffffffffffff"}

// withIDs fills in <1>, <2> and <3>.
var withIDs = strings.NewReplacer("<1>", ids[0], "<2>", ids[1], "<3>", ids[2]).Replace

func idsIn(t *testing.T, text string) ([]string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "checked.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return report.ActionIDs(path)
}

func TestActionIDsSurviveBeingSavedAgain(t *testing.T) {
	plain := withIDs("finding,action_id,detail\na,<1>,x\nb,,y\nc,<2> <3>,z\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, ",", "\t"))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"plain":                  plain,
		"byte-order mark":        "\ufeffaction_id,kind\n<1>,fail\n<2>,fail\n<3>,fail\n",
		"quoted after the mark":  "\ufeff\"action_id\",\"kind\"\n\"<1>\",\"fail\"\n\"<2> <3>\",\"fail\"\n",
		"CRLF":                   strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":                     "action_id,kind\r<1>,fail\r<2> <3>,fail\r",
		"semicolons":             strings.ReplaceAll(plain, ",", ";"),
		"UTF-16 with tabs":       utf16,
		"Windows-1252":           strings.ReplaceAll(plain, "x", "caf\xe9"),
		"no last line break":     strings.TrimSpace(plain),
		"spaces after commas":    strings.ReplaceAll(plain, ",", ", "),
		"capitals":               strings.ToUpper(plain),
		"title and empty rows":   "Checked on Monday\n\n" + plain + ",,\n\n",
		"retyped heading":        strings.Replace(plain, "action_id", "Action ID", 1),
		"only that column":       "action_id\r\n<1>\r\n<2>\r\n<3>\r\n",
		"last column":            "kind;action_id\r\nfail;<1>\r\nfail;<2> <3>\r\n",
		"two reports joined":     "action_id,kind\n<1>,fail\naction_id,kind\n<2> <3>,fail\n",
		"line break in a cell":   strings.Replace(plain, "x", "\"one,\ntwo\"", 1),
		"id in some other cell":  strings.Replace(plain, "y", "see act_bbbbbbbbbbbbbbbbbbbbbbbb", 1),
		"a note in an extra one": strings.Replace(plain, "x", "x,agreed", 1),
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := idsIn(t, withIDs(text)); err != nil || !slices.Equal(got, ids) {
				t.Errorf("got %v, %v; want %v", got, err, ids)
			}
		})
	}
}

func TestActionIDsOfAnEmptyReport(t *testing.T) {
	if got, err := idsIn(t, "\ufeffaction_id,kind\n"); err != nil || len(got) > 0 {
		t.Errorf("got %v, %v; want none", got, err)
	}
}

func TestActionIDsRefuseTheWholeFile(t *testing.T) {
	for _, test := range []struct{ name, text, want string }{
		{"empty", "", "no row has this heading"},
		{"another table", "payment_id,amount\np1,5\n", "no row has this heading"},
		{"a longer heading", "transaction_id\n<1>\n", "no row has this heading"},
		{"id cut short", "action_id\n<1>\nact_0123\n", `row 3, column action_id: "act_0123" is not`},
		{"rows count from the title", "Title\n\naction_id\n<1>\nyes\n", "row 5,"},
		{"open quote", "action_id,note\n<1>,\"cut off", "row 2,"},
		{"card number", "action_id\n4111111111111111\n", `"************1111"`},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, err := idsIn(t, withIDs(test.text))
			if got != nil || err == nil || !strings.Contains(err.Error(), test.want) || !strings.Contains(err.Error(), "checked.csv") {
				t.Errorf("got %v, %v; want no ids, and an error with the file's name and %q", got, err, test.want)
			}
		})
	}
	if _, err := report.ActionIDs(filepath.Join(t.TempDir(), "absent.csv")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent file gave %v", err)
	}
}
