package engine

import (
	"cmp"
	"slices"

	"reconcile/reconcile"
)

func (d *decider) summarise() (s *reconcile.Summary, err error) {
	s = &reconcile.Summary{Version: d.run.Version, ConfigHash: d.settings.ConfigHash, Date: d.asOf, Gaps: d.gaps()}
	s.Whole = d.allRailsIn && len(s.Gaps) == 0
	for _, settings := range d.settings.Rails {
		summary := reconcile.RailSummary{Name: settings.Name, State: reconcile.RailBehind,
			Files: []reconcile.FileSummary{}, Currencies: []reconcile.CurrencySummary{}}
		if at := slices.IndexFunc(d.rails, func(r *railState) bool { return r.Name == settings.Name }); at >= 0 && !d.behind[settings.Name] {
			d.rails[at].summarise(&summary)
		}
		s.Rails = append(s.Rails, summary)
	}
	s.Mismatches, s.Actions, err = d.tx.Totals(d.asOf)
	return s, err
}

func (r *railState) summarise(s *reconcile.RailSummary) {
	s.State, s.Brake, s.Facts, s.Currencies = reconcile.RailReconciled, r.day.Brake, reconcile.FactTotals(r.day.Facts), r.day.summaries()
	if r.status.Stopped {
		s.State = reconcile.RailStopped
	}
	for _, f := range r.files {
		if f.State == reconcile.FileTaken && f.TakenOn == r.status.Date {
			s.Files = append(s.Files, reconcile.FileSummary{Source: f.Source, Path: f.Path, Date: f.Date, SHA256: f.SHA256,
				Rows: f.Rows, Kept: f.Kept, Ignored: f.Ignored, Checks: f.Proof.Checks})
		}
	}
	slices.SortFunc(s.Files, func(a, b reconcile.FileSummary) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Date, b.Date), cmp.Compare(a.Path, b.Path), cmp.Compare(b.Rows, a.Rows))
	})
}
