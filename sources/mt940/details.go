package mt940

import (
	"cmp"
	"regexp"
	"strings"

	"reconcile/sources/internal/statement"
)

// lineWidth is where banks wrap text. Some count the tag, and some do not.
const lineWidth = 65

// entry is a :61: field with the text that follows it.
type entry struct {
	statement.Entry
	head     string   // the field's first line
	customer string   // the customer reference
	extra    []string // the field's further lines, and :NS: fields
	details  []string // the lines of :86:
	size     int
}

func (e *entry) reset() { *e = entry{extra: e.extra[:0], details: e.details[:0]} }

func (e *entry) addText(tag, value, line string) error {
	if e.Row == 0 {
		return nil // the statement's own text, or another account's
	}
	if e.size += len(line); e.size > statement.MaxField {
		return statement.Errorf(e.Row, ":86:", "the entry's text is past the limit of %d bytes", statement.MaxField)
	}
	// Only a lone space that fills the line is the text's own.
	if full := len(line) == lineWidth || len(value) == lineWidth; !full || !strings.HasSuffix(line, " ") || strings.HasSuffix(line, "  ") {
		line, value = strings.TrimRight(line, " \t"), strings.TrimRight(value, " \t")
	}
	switch {
	case tag == "86":
		e.details = append(e.details, value)
	case tag == "NS":
		e.extra = append(e.extra, value)
	case len(e.details) > 0:
		e.details = append(e.details, line)
	default:
		e.extra = append(e.extra, line)
	}
	return nil
}

// details is what the :86: field says.
type details struct {
	endToEnd string
	creditor string // a structured invoice reference
	// ownsReference is set when the field has an end-to-end id, even a
	// placeholder, or a batch's id: the customer reference then names no payment.
	ownsReference bool
	kind          statement.Kind
	text          string // unwrapped; empty if the field has no structure
}

// interpret settles the entry's reference and kind, once its text is complete.
func (e *entry) interpret(file *statement.File) {
	joined := strings.Join(e.details, "")
	found, isGerman := germanDetails(joined)
	if !isGerman {
		found = taggedDetails(joined)
	}
	if e.Kind == statement.Payment || e.Kind == statement.Undoing {
		e.Kind = cmp.Or(found.kind, e.Kind)
	}
	references := []string{found.endToEnd, found.creditor, ""}
	if !found.ownsReference && namesPayment(e.customer) {
		references[2] = e.customer
	}
	if !file.WantsText() {
		e.Reference = file.Reference(references)
		return
	}
	e.Reference = file.Reference(references, cmp.Or(found.text, unwrap(e.details)), e.customer, unwrap(e.extra))
}

// unwrap joins free text. A full line was broken wherever it stood, perhaps
// inside a reference; a shorter one ended between words.
func unwrap(lines []string) string {
	var text strings.Builder
	for i, line := range lines {
		text.WriteString(line)
		if full := len(line) >= lineWidth || i == 0 && len(line) == lineWidth-len(":86:"); !full && i+1 < len(lines) {
			text.WriteByte(' ')
		}
	}
	return text.String()
}

// namesPayment rules out what banks put in place of a customer reference: the
// name of a tag in :86:, zeros, or the other party's IBAN.
func namesPayment(customer string) bool {
	switch strings.TrimSuffix(customer, "+") {
	case "EREF", "KREF", "MREF", "PREF", "MARF", "NOREF", "NONE", "N":
		return false
	}
	return strings.Trim(customer, "0") != "" && !strings.HasPrefix(customer, "NONREF") && !isIBAN(customer)
}

var ibanShape = regexp.MustCompile(`^[A-Z]{2}\d\d[A-Z0-9]{13,30}$`)

// isIBAN is true only past the 16 characters that a customer reference may have.
func isIBAN(text string) bool {
	return len(text) > 16 && !strings.HasPrefix(text, "RF") && ibanShape.MatchString(text)
}

// germanDetails reads a transaction code and ?nn subfields. The purpose is
// spread over ?20 to ?29 and ?60 to ?63, and holds keywords such as EREF+.
func germanDetails(field string) (found details, ok bool) {
	field = strings.TrimLeft(field, " ")
	code := field[:statement.Digits(field)]
	field = field[len(code):]
	if len(code) != 3 && code != "" || len(field) < 3 || !strings.Contains("?~<>^", field[:1]) || statement.Digits(field[1:3]) != 2 {
		return found, false
	}
	if field[0] == '?' { // other countries borrow the layout, with codes of their own
		found.kind = statement.GermanKind(code)
	}
	const width = 27
	var purpose strings.Builder
	purpose.Grow(len(field))
	inPurpose, wordsEnd := false, false
	for piece := range strings.SplitSeq(field[1:], field[:1]) {
		switch {
		case statement.Digits(piece) >= 2:
			if inPurpose = piece[0] == '2' || piece[0] == '6' && piece[1] <= '3'; inPurpose {
				if wordsEnd {
					purpose.WriteByte('\n')
				}
				purpose.WriteString(piece[2:])
				wordsEnd = len(piece)-2 < width
			}
		case inPurpose: // the separator, typed by the payer
			purpose.WriteString(field[:1] + piece)
		}
	}
	found.readKeywords(purpose.String())
	found.text = strings.ReplaceAll(purpose.String(), "\n", " ")
	return found, true
}

// readKeywords finds EREF+ in a text where a line feed marks the end of a
// subfield that was not full.
func (d *details) readKeywords(purpose string) {
	const longestID = 35
	joined := strings.ReplaceAll(purpose, "\n", "")
	_, value, found := strings.Cut(joined, "EREF+")
	if !found {
		_, value, found = strings.Cut(joined, "EREF: ")
	}
	d.ownsReference = found || strings.Contains(joined, "KREF+")
	d.endToEnd = strings.TrimSpace(value[:nextKeyword(value)])
	if len(d.endToEnd) > longestID || strings.HasPrefix(d.endToEnd, "NOTPROVIDED") {
		// Text follows with no keyword of its own.
		_, value, _ = strings.Cut(purpose, "EREF+")
		value, _, _ = strings.Cut(value, "\n")
		if d.endToEnd = strings.TrimSpace(value[:nextKeyword(value)]); len(d.endToEnd) > longestID {
			d.endToEnd = ""
		}
	}
}

// nextKeyword returns where the first keyword starts, or the text's length.
func nextKeyword(text string) int {
	for i := 3; i < len(text); i++ {
		if text[i] != '+' && text[i] != ':' {
			continue
		}
		switch start := max(i-4, 0); strings.TrimLeft(text[start:i], " ") {
		case "EREF", "KREF", "MREF", "CRED", "DEBT", "COAM", "OAMT", "SVWZ", "ABWA", "ABWE", "PURP",
			"IBAN", "BIC", "MTLG", "BREF", "RREF", "SQTP", "ORCR", "ORMR", "DDAT", "ANAM", "BNAM", "TAN":
			return start
		}
		if text[i-3:i+1] == "BIC+" {
			return i - 3
		}
	}
	return len(text)
}

// taggedDetails reads /TAG/value pairs, as Dutch and international banks send.
func taggedDetails(field string) (found details) {
	start, _ := nextTag(field)
	if start == len(field) {
		found.readKeywords(field)
		return found
	}
	found.text = field
	for rest := field[start:]; rest != ""; {
		_, tag := nextTag(rest)
		rest = rest[len(tag)+2:]
		end, _ := nextTag(rest)
		value := strings.Trim(rest[:end], "/ ")
		if _, empty := nextTag("/" + rest[:min(len(rest), 8)]); empty != "" && strings.HasPrefix(rest, empty+"/") {
			value, end, rest = "", 0, "/"+rest // /ORDP/NAME/ shares a slash between two tags
		}
		switch tag {
		case "EREF":
			found.endToEnd, found.ownsReference = cmp.Or(found.endToEnd, value), true
		case "PREF", "KREF":
			found.ownsReference = true
		case "CDTRREF":
			found.creditor = value
		case "REMI":
			if strings.HasPrefix(value, "STRD/") { // STRD/issuer/reference
				found.creditor = value[strings.LastIndexByte(value, '/')+1:]
			}
		case "RTRN":
			found.kind = statement.Undoing
		}
		rest = rest[end:]
	}
	return found
}

// nextTag finds the first known /TAG/. Values hold slashes too, so no other
// word counts. With none, it returns the text's length.
func nextTag(text string) (start int, tag string) {
	start = -1
	for i := range len(text) {
		if text[i] != '/' {
			continue
		}
		if start >= 0 {
			switch tag = text[start+1 : i]; tag {
			case "EREF", "PREF", "KREF", "MREF", "IREF", "MARF", "CSID", "REMI", "TRTP", "IBAN", "BBAN", "BIC", "NAME", "ADDR",
				"CNTP", "ORDP", "BENM", "ULTC", "ULTD", "ULTB", "ID", "PURP", "ISDT", "RTRN", "NRTX", "SVCL", "ACCW", "OCMT",
				"CHGS", "EXCH", "FX", "TRCD", "SWOC", "SWOD", "CDTRREF", "CDTRREFTP", "ROC", "RFB", "OBK", "BBK", "PYO", "INIT":
				return start, tag
			}
		}
		start = i
	}
	return len(text), ""
}
