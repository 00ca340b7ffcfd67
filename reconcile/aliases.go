package reconcile

import (
	"encoding/binary"
	"slices"

	"reconcile/internal/records"
)

// An alias leads from a provider's id of a payment to its reference, so that a
// refund that names only its parent still finds the payment, months later.

func (s *lineSpill) aliasKey(providerID string) string { return string(rune(s.number)) + providerID }

// addAlias notes the file too, in case that is refused.
func (s *lineSpill) addAlias(providerID, reference string, origin Origin) {
	key := s.aliasKey(providerID)
	value := append(binary.AppendUvarint(make([]byte, 0, 64), uint64(origin.File)), reference...)
	s.record = records.Append(s.record[:0], key, value)
	s.aliases.Add(records.PartOf(s.rail.hash(key)), s.record)
}

// seekAlias puts the current fact aside, with the subject to use if nothing is found.
func (s *lineSpill) seekAlias(providerID, fallback string) {
	key := s.aliasKey(providerID)
	s.seekers.add(s.rail.hash(key), key, append(appendText(nil, fallback), s.fact...))
}

type aliasScratch struct {
	sorter records.Sorter
	writer records.ArchiveWriter
}

type aliasPart struct {
	archive  records.ArchivePart
	resolved []records.Record
}

// resolveAliases archives tonight's aliases, and gives each seeker its subject.
func (r *run) resolveAliases(rail *railRun) error {
	rail.resolved = records.NewSpill(r.Settings.TempDir)
	earlier := rail.segmentsSince(0)
	return records.EachPart(r.ctx, func(scratch *aliasScratch, part int) (result aliasPart, err error) {
		var known, seekers []records.Record
		for _, s := range rail.lines {
			if known, err = rail.appendPart(known, s.aliases, part); err != nil {
				return result, err
			}
			if seekers, err = rail.appendPart(seekers, s.seekers.Spill, part); err != nil {
				return result, err
			}
		}
		references, hashes := map[string]string{}, []uint64(nil)
		for _, seeker := range seekers {
			references[seeker.Key], hashes = "", append(hashes, seeker.Hash)
		}
		slices.Sort(hashes)
		recalled, err := r.shelf.Recall(nil, earlier, aliases, hashes, rail.hash)
		if err != nil {
			return result, err
		}
		for _, alias := range recalled {
			references[alias.Key] = alias.Value
		}
		scratch.writer.Start(rail.segment, aliases, part)
		lastKey := ""
		for _, at := range scratch.sorter.Order(known) {
			alias := known[at]
			file, reference, _ := records.Uvarint(alias.Value)
			if rail.retired[FileVersion(file)] || alias.Key == lastKey {
				continue
			}
			if _, sought := references[alias.Key]; sought {
				references[alias.Key] = reference
			}
			scratch.writer.Add(alias.Hash, alias.Key, reference)
			lastKey = alias.Key
		}
		for _, seeker := range seekers {
			value := decoder{data: seeker.Value}
			subject := value.text()
			if reference := references[seeker.Key]; reference != "" {
				subject = reference
			}
			result.resolved = append(result.resolved, records.Record{Hash: rail.hash(subject), Key: subject, Value: value.data})
		}
		result.archive, err = scratch.writer.Finish()
		return result, err
	}, func(part int, result aliasPart) error {
		for _, line := range result.resolved {
			rail.resolved.Add(records.PartOf(line.Hash), records.Append(nil, line.Key, line.Value))
		}
		return r.shelf.PutArchive(rail.segment, aliases, part, result.archive)
	})
}

// appendPart appends the records of one part of a spill to list.
func (r *railState) appendPart(list []records.Record, spill *records.Spill, part int) ([]records.Record, error) {
	data, err := spill.AppendPart(nil, part)
	if err != nil {
		return nil, err
	}
	return records.Parse(list, string(data), r.hash)
}
