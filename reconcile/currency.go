package reconcile

import (
	"fmt"
	"strings"
)

// Currency is an ISO 4217 code, five bits to a letter. Stores hold this
// number, so the packing is part of their format. Zero means "none".
type Currency uint16

// codesByDecimals lists current ISO 4217 codes, and withdrawn ones that still
// turn up in bank statements.
var codesByDecimals = [...]string{
	0: `BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF`,
	2: `AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BMD BND BOB BOV BRL BSD BTN BWP BYN BZD
	    CAD CDF CHE CHF CHW CNH CNY COP COU CRC CUC CUP CVE CZK DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP
	    GEL GHS GIP GMD GTQ GYD HKD HNL HTG HUF IDR ILS INR IRR JMD KES KGS KHR KPW KYD KZT LAK LBP LKR
	    LRD LSL MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MXV MYR MZN NAD NGN NIO NOK NPR NZD PAB
	    PEN PGK PHP PKR PLN QAR RON RSD RUB SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SVC SYP SZL
	    THB TJS TMT TOP TRY TTD TWD TZS UAH USD USN UYU UZS VED VES WST XCD XCG YER ZAR ZMW ZWG
	    ATS CYP DEM EEK FIM FRF HRK IEP LTL LVL MTL NLG SIT SKK SLL VEF ZWL`,
	3: `BHD IQD JOD KWD LYD OMR TND`,
	4: `CLF UYW`,
}

// decimalsPlusOne is indexed by Currency; zero marks an unknown code.
var decimalsPlusOne = func() (table [1 << 15]uint8) {
	for decimals, codes := range codesByDecimals {
		for code := range strings.FieldsSeq(codes) {
			table[packCode(code)] = uint8(decimals) + 1
		}
	}
	return table
}()

func packCode(code string) Currency {
	var packed Currency
	if len(code) != 3 {
		return 0
	}
	for i := range 3 {
		letter := code[i] | 0x20
		if letter < 'a' || letter > 'z' {
			return 0
		}
		packed = packed<<5 | Currency(letter-'a'+1)
	}
	return packed
}

// ParseCurrency reads an ISO 4217 code in either case.
func ParseCurrency(code string) (Currency, error) {
	c := packCode(code)
	if decimalsPlusOne[c] == 0 {
		return 0, fmt.Errorf("%s is not an ISO 4217 currency code", Quote(code))
	}
	return c, nil
}

// Decimals returns how many digits the minor unit has.
func (c Currency) Decimals() int { return max(int(decimalsPlusOne[c&(1<<15-1)])-1, 0) }

// String returns the code, or nothing for the zero Currency.
func (c Currency) String() string {
	if c == 0 {
		return ""
	}
	return string([]byte{'@' + byte(c>>10&31), '@' + byte(c>>5&31), '@' + byte(c&31)})
}

// MarshalText implements [encoding.TextMarshaler].
func (c Currency) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (c *Currency) UnmarshalText(text []byte) (err error) {
	*c = 0
	if len(text) > 0 {
		*c, err = ParseCurrency(string(text))
	}
	return err
}
