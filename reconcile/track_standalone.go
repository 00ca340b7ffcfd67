package reconcile

// trackStandalone makes a rail's mismatches of some findings be just those in
// current. It is for findings that have no case: gaps and payouts.
func (p *lastPass) trackStandalone(rail string, findings []Finding, current []Mismatch) error {
	stored, subjects := map[string]Mismatch{}, make([]string, len(current))
	for i := range current {
		subjects[i] = current[i].Subject
	}
	known, err := p.tx.MismatchesOn(subjects)
	if err != nil {
		return err
	}
	for _, m := range known {
		stored[m.ID] = *m
	}
	var changes []Change[Mismatch]
	holds := map[string]bool{}
	for _, now := range current {
		now.ID, now.Rail = mismatchID(rail, now.Subject, now.Finding, 0), rail
		if m := stored[now.ID]; !holds[now.ID] && m.renew(now, p.asOf, false) {
			changes = appendChange(changes, stored, m.ID, &m)
		}
		holds[now.ID] = true
	}
	err = p.tx.EachUnmended(rail, findings, 0, func(m *Mismatch) error {
		if mended := *m; !holds[m.ID] {
			mended.Status = Mended
			changes = append(changes, Change[Mismatch]{m, &mended})
		}
		return nil
	})
	if err != nil {
		return err
	}
	return p.tx.SaveMismatches(changes)
}

// trackGaps keeps a mismatch for each gap. The ledger's belong to no rail.
func (p *lastPass) trackGaps() error {
	byRail := map[string][]Mismatch{}
	for _, gap := range p.gaps() {
		rail := gap.rail()
		subject := fileGap + gap.Source + " " + gap.Path
		if gap.Source != DatabaseSource {
			subject += " " + gap.Date.String()
		}
		byRail[rail] = append(byRail[rail], Mismatch{Finding: gap.Finding, Subject: subject, Dated: gap.Date, Detail: gap.Detail})
	}
	for _, rail := range p.everyBook() {
		if err := p.trackStandalone(rail.Name, []Finding{MissingFile, UnreadableFile}, byRail[rail.Name]); err != nil {
			return err
		}
	}
	return nil
}

func (b *casebook) gaps() []Gap {
	gaps, seen := []Gap{}, map[Gap]bool{}
	for _, rail := range b.rails {
		for _, gap := range rail.Gaps {
			if !seen[gap] {
				gaps, seen[gap] = append(gaps, gap), true
			}
		}
	}
	return gaps
}
