package sources

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"reconcile/reconcile"
	"reconcile/sources/table"
)

// opener turns a file into text or rows.
type opener struct {
	encoding encoding.Encoding // nil leaves the bytes as they are
	sheet    string
}

func encodingNamed(name string) (encoding.Encoding, error) {
	if name == "" {
		return nil, nil
	}
	if found, err := htmlindex.Get(name); err == nil {
		return found, nil
	}
	if found, err := ianaindex.IANA.Encoding(name); err == nil && found != nil { // has the DOS code pages
		return found, nil
	}
	return nil, fmt.Errorf("encoding: %q is not known: use a name such as windows-1252, cp850 or utf-16le", name)
}

func (o opener) table(in reconcile.Input, read func(table.Rows) error) error {
	return unpack(in, false, func(file content) error {
		if strings.HasPrefix(file.head, zipMagic) {
			return readWorkbook(file, o.sheet, read)
		}
		text, err := o.text(file)
		if err != nil {
			return err
		}
		if strings.Count(text.head, "\x00") > len(text.head)/8 {
			return unreadable(errors.New("the file is not UTF-8 text: if it is UTF-16, set `encoding: utf-16le`"))
		}
		return read(table.Text(text, in.Borrows))
	})
}

// text decodes a file by its byte-order mark, or else by the setting.
func (o opener) text(file content) (text content, err error) {
	if err := refuseImpostor(file); err != nil {
		return text, err
	}
	// Text with no mark and no setting is spared a copy through the decoder.
	if o.encoding == nil && file.head[0] < 0xEF {
		return file, nil
	}
	decoder := transform.Transformer(transform.Nop)
	if o.encoding != nil {
		decoder = o.encoding.NewDecoder()
	}
	if text, err = contentOf(transform.NewReader(file, unicode.BOMOverride(decoder))); err != nil {
		return text, err
	}
	return text, refuseImpostor(text)
}

var webPage = regexp.MustCompile(`(?is)^\s*(<\?xml[^>]*>\s*|<!--.*?-->\s*)*<(!doctype\s+html|html|head|body|title|h1)[\s>]`)

// refuseImpostor names what a failed download or export leaves in a file's place.
func refuseImpostor(file content) error {
	var what string
	switch head := file.head; {
	case len(head) < headSize && strings.TrimSpace(head) == "":
		what = "empty: a day with nothing in it still has a header, or is waived"
	case webPage.MatchString(head):
		what = "an HTML page, such as an error or login page"
	case strings.HasPrefix(head, "%PDF-"):
		what = "a PDF"
	case strings.HasPrefix(head, "\xd0\xcf\x11\xe0"):
		what = "an .xls workbook or one with a password: save it as plain .xlsx or CSV"
	case strings.HasPrefix(head, "-----BEGIN PGP"):
		what = "encrypted or signed with PGP: decrypt it first"
	case strings.HasPrefix(head, gzipMagic), strings.HasPrefix(head, zipMagic):
		what = "a workbook, or an archive inside another"
	default:
		return nil
	}
	return unreadable(errors.New("the file is " + what))
}
