package schema

import (
	"bytes"
	"math/big"
	"slices"
	"strconv"
	"unicode/utf8"
)

// findLimits notes the limits that r puts on numbers and lengths. It reports
// false if one is not an integer of ordinary size.
func (r *rule) findLimits() bool {
	for _, limit := range []*big.Rat{r.Minimum, r.Maximum, r.ExclusiveMinimum, r.ExclusiveMaximum} {
		if limit == nil {
			continue
		}
		if !limit.IsInt() || !limit.Num().IsInt64() {
			return false
		}
		r.numberLimits = append(r.numberLimits, limit.Num().Int64())
	}
	for _, limit := range []*int{r.MinLength, r.MaxLength} {
		if limit != nil {
			r.lengthLimits = append(r.lengthLimits, int64(*limit))
		}
	}
	return true
}

// standIn returns an integer that is below, at or above each limit just as n is.
// All integers between the same two limits get the same one.
func standIn(n int64, limits []int64) int64 {
	if len(limits) == 0 {
		return 0
	}
	slices.Sort(limits)
	i, isLimit := slices.BinarySearch(limits, n)
	switch {
	case isLimit:
		return n
	case i == 0:
		return limits[0] - 1
	}
	return limits[i-1] + 1
}

// text writes a string of filler that is as long as its limits need.
func (o *outliner) text(quoted []byte, at place) {
	o.limits = o.limits[:0]
	for u := range at.all {
		o.limits = append(o.limits, u.lengthLimits...)
	}
	if len(o.limits) > 0 && bytes.ContainsRune(quoted, '\\') { // Escapes hide its length.
		o.out = append(o.out, quoted...)
		return
	}
	length := int64(utf8.RuneCount(quoted) - len(`""`))
	o.out = append(o.out, '"')
	for range min(length, standIn(length, o.limits)) {
		o.out = append(o.out, 'x')
	}
	o.out = append(o.out, '"')
}

// literal writes a stand-in for a plain number. It keeps true, false and null, and
// each number that the walk would respell or refuse, or whose fraction matters.
func (o *outliner) literal(text []byte, at place) {
	o.limits = o.limits[:0]
	for u := range at.all {
		o.limits = append(o.limits, u.numberLimits...)
	}
	const maxPlain = 18 // digits that always fit an int64
	plain := len(text) <= maxPlain && !bytes.ContainsAny(text, "eEn") && string(text) != "-0"
	fraction := bytes.ContainsRune(text, '.')
	switch {
	case plain && !fraction:
		n, _ := strconv.ParseInt(string(text), 10, 64) // It is an integer that fits.
		o.out = strconv.AppendInt(o.out, standIn(n, o.limits), 10)
	case plain && len(o.limits) == 0 && !at.wants("integer"):
		o.out = append(o.out, '0')
	default:
		o.out = append(o.out, text...)
	}
}
