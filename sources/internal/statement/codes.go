package statement

// SwiftKind reads a SWIFT transaction type, such as NTRF or NCHG.
func SwiftKind(code string) Kind {
	if len(code) < 4 || code[0] != 'N' && code[0] != 'F' {
		return Payment
	}
	switch code[1:4] {
	case "CHG", "COM", "BRF":
		return Charge
	case "INT", "DIV", "TAX", "LDP", "CMZ", "CMS", "CMT", "CMN":
		return Unrelated
	case "RTI":
		return Undoing
	}
	return Payment
}

// GermanKind reads a German business transaction code (GVC), which both MT940
// and camt carry.
func GermanKind(code string) Kind {
	switch code {
	case "009", "108", "109", "111":
		return Dispute
	case "059", "159", "181", "184", "899":
		return Undoing
	case "805", "806", "807", "808", "809":
		return Charge
	case "814", "833":
		return Unrelated
	}
	return Payment
}
