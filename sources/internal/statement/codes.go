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

// BAIKind reads a BAI type code, which American banks put in camt too.
func BAIKind(code int) Kind {
	switch code {
	case 252, 552, 258, 558, 261, 561, 266, 566, 268, 568: // reversals, and items sent back
		return Undoing
	case 168, 468, 255, 256, 257, 555, 557: // ACH entries and cheques returned unpaid
		return Dispute
	case 398, 564, 567, 661, 698:
		return Charge
	case 354, 359, 654, 659, 275, 277, 575, 577, 475: // interest, zero-balance sweeps, cheques paid
		return Unrelated
	}
	return Payment
}
