package exactjson

import (
	"cmp"
	"strconv"
	"strings"
)

// Decimal is the exact value of a JSON number: ±0.digits × 10^point. Unlike
// math/big, it costs time linear in the literal, whatever the exponent.
type Decimal struct {
	sign   int
	digits string // no leading or trailing zeros
	point  int64
}

// maxExponent is where exponents saturate, far from overflowing point.
const maxExponent = 1 << 60

// ParseDecimal reads a valid JSON number.
func ParseDecimal(literal string) Decimal {
	d := Decimal{sign: 1}
	if rest, ok := strings.CutPrefix(literal, "-"); ok {
		d.sign, literal = -1, rest
	}
	if i := strings.IndexAny(literal, "eE"); i >= 0 {
		exp, _ := strconv.ParseInt(literal[i+1:], 10, 64) // saturates
		d.point, literal = max(-maxExponent, min(maxExponent, exp)), literal[:i]
	}
	whole, fraction, _ := strings.Cut(literal, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return Decimal{}
	}
	d.point += int64(len(digits) - len(fraction))
	d.digits = strings.TrimRight(digits, "0")
	return d
}

// Cmp returns -1, 0 or 1 as d is less than, equal to or greater than e.
func (d Decimal) Cmp(e Decimal) int {
	if d.sign != e.sign {
		return cmp.Compare(d.sign, e.sign)
	}
	return d.sign * cmp.Or(cmp.Compare(d.point, e.point), strings.Compare(d.digits, e.digits))
}

// IsInt reports whether d is a whole number.
func (d Decimal) IsInt() bool { return d.point >= int64(len(d.digits)) }

// Size is about the number of digits in d when written with no exponent.
func (d Decimal) Size() int64 { return max(d.point, -d.point, int64(len(d.digits))) }

// String returns the one spelling of d: plain digits for a whole number of
// ordinary size, otherwise with an exponent.
func (d Decimal) String() string {
	if d.sign == 0 {
		return "0"
	}
	s := d.digits
	if d.sign < 0 {
		s = "-" + s
	}
	zeros := d.point - int64(len(d.digits))
	if 0 <= zeros && zeros <= 40 {
		return s + strings.Repeat("0", int(zeros))
	}
	return s + "e" + strconv.FormatInt(zeros, 10)
}

// sameNumber reports whether two literals have one value. Those with a
// saturated exponent are the same only if spelled alike.
func sameNumber(a, b string) bool {
	if a == b {
		return true
	}
	d := ParseDecimal(a)
	return d == ParseDecimal(b) && d.Size() < maxExponent/2
}
