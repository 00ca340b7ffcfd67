package sources

import (
	"reconcile/reconcile"
	"reconcile/sources/table"
)

// Suggest drafts a mapping to paste into a source's settings, for a table whose
// columns are not ours. Of the settings it uses those that open the file. It
// reports false for another format, or if no row looks like a header.
func Suggest(in reconcile.Input, s Settings) (yaml string, ok bool) {
	files, _, err := s.compile()
	if err != nil || s.Format != "" && s.Format != plainFormat {
		return "", false
	}
	err = files.table(in, func(rows table.Rows) error {
		yaml, ok = table.Suggest(rows)
		return nil
	})
	return yaml, ok && err == nil
}
