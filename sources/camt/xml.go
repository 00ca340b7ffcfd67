package camt

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"reconcile/reconcile"
	"reconcile/sources/internal/statement"
)

// maxDepth is how deep elements may nest. The schemas need about 15 levels.
const maxDepth = 64

// document walks XML element by element. Names are local: banks differ in
// their prefixes, and each version has its own namespace.
type document struct {
	decoder *xml.Decoder
	source  *meter
	open    []string
	attrs   []xml.Attr // of the element last entered
	buffer  []byte
}

// meter stops the decoder, which holds a whole token in memory, at a huge one.
type meter struct {
	io.Reader
	read int // since the last token
}

var errTooLong = fmt.Errorf("a tag or text is past the limit of %d bytes", statement.MaxField)

func (m *meter) Read(p []byte) (int, error) {
	const readAhead = 16 << 10
	if m.read > statement.MaxField+readAhead {
		return 0, errTooLong
	}
	n, err := m.Reader.Read(p)
	m.read += n
	return n, err
}

func newDocument(text io.Reader) *document {
	d := &document{source: &meter{Reader: text}}
	d.decoder = xml.NewDecoder(d.source)
	decoded := false
	d.decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		// A declaration that could be read at all is no longer UTF-16.
		if decoded || strings.HasPrefix(strings.ToLower(label), "utf") {
			return input, nil
		}
		charset, err := htmlindex.Get(label)
		if err != nil {
			return nil, err
		}
		decoded = true
		return charset.NewDecoder().Reader(input), nil
	}
	return d
}

func (d *document) row() int {
	row, _ := d.decoder.InputPos()
	return row
}

func (d *document) errorf(format string, args ...any) error {
	return statement.Errorf(d.row(), "", format, args...)
}

// next moves to the next child of the open element and returns its name, or
// leaves that element and returns nothing. With keep, it gathers text on the way.
func (d *document) next(keep bool) (string, error) {
	for {
		d.source.read = 0
		token, err := d.decoder.RawToken()
		if err != nil {
			return "", d.explain(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if len(d.open) == maxDepth {
				return "", d.errorf("elements are nested past the limit of %d levels", maxDepth)
			}
			d.open, d.attrs = append(d.open, token.Name.Local), token.Attr
			return token.Name.Local, nil
		case xml.EndElement:
			if len(d.open) == 0 || d.open[len(d.open)-1] != token.Name.Local {
				return "", d.errorf("the XML is not well formed: the closing tag %s does not match", reconcile.Quote(token.Name.Local))
			}
			d.open = d.open[:len(d.open)-1]
			return "", nil
		case xml.CharData:
			if keep {
				if d.buffer = append(d.buffer, token...); len(d.buffer) > statement.MaxField {
					return "", d.errorf("%w", errTooLong)
				}
			}
		}
	}
}

// explain words the decoder's error. It is nil at the end of a whole document.
func (d *document) explain(err error) error {
	syntax, isSyntax := errors.AsType[*xml.SyntaxError](err)
	switch {
	case err == io.EOF && len(d.open) == 0: //nolint:errorlint // a wrapped EOF is some other reader's failure
		return nil
	case errors.Is(err, io.EOF), isSyntax && strings.HasPrefix(syntax.Msg, "unexpected EOF"):
		return d.errorf("the file is cut off: it ends inside an element")
	case isSyntax && syntax.Msg == "invalid UTF-8":
		return d.errorf("the text is not UTF-8: set `encoding` to the file's, such as windows-1252")
	case isSyntax:
		return d.errorf("the XML is not well formed: %s", reconcile.Quote(syntax.Msg))
	case strings.HasPrefix(err.Error(), "xml: "):
		return d.errorf("the XML declaration cannot be followed: %s", reconcile.Quote(err.Error()))
	}
	return d.errorf("%w", err)
}

// children calls visit inside each child of the open element, and then leaves
// it. Whatever of a child visit does not read is passed over.
func (d *document) children(visit func(name string) error) error {
	depth := len(d.open)
	for {
		name, err := d.next(false)
		if name == "" {
			return err
		}
		if err := visit(name); err != nil {
			return err
		}
		for len(d.open) > depth {
			if _, err := d.next(false); err != nil {
				return err
			}
		}
	}
}

// text reads all the text in the open element, with that of its children, so
// that <Sts>BOOK</Sts> and <Sts><Cd>BOOK</Cd></Sts> read alike.
func (d *document) text(into *string) error {
	d.buffer = d.buffer[:0]
	for depth := len(d.open); len(d.open) >= depth; {
		if _, err := d.next(true); err != nil {
			return err
		}
	}
	*into = string(bytes.TrimSpace(d.buffer))
	return nil
}

// within calls visit inside each descendant that the path leads to.
func (d *document) within(visit func() error, path ...string) error {
	if len(path) == 0 {
		return visit()
	}
	return d.children(func(name string) error {
		if name != path[0] {
			return nil
		}
		return d.within(visit, path[1:]...)
	})
}

// textAt reads the text of the descendant that the path leads to.
func (d *document) textAt(into *string, path ...string) error {
	return d.within(func() error { return d.text(into) }, path...)
}

func (d *document) attr(name string) string {
	for _, attr := range d.attrs {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}
