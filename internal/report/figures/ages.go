package figures

// AgeBands are how ages are grouped, youngest first.
var AgeBands = []struct {
	Name string
	From int // days
}{{"0-1 days", 0}, {"2-3 days", 2}, {"4-7 days", 4}, {"8-30 days", 8}, {"over 30 days", 31}}

// AgeBand returns the place in AgeBands of an age in days.
func AgeBand(days int) (band int) {
	for band+1 < len(AgeBands) && days >= AgeBands[band+1].From {
		band++
	}
	return band
}
