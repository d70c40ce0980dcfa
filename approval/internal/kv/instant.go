package kv

import (
	"math"
	"strconv"
	"time"
)

// An Instant is a time in Unix nanoseconds. Zero means never.
type Instant int64

// EndOfTime is later than every other instant.
const EndOfTime Instant = math.MaxInt64

// InstantOf converts t. A time out of range becomes the nearest instant.
func InstantOf(t time.Time) Instant {
	return Instant(max(0, t.Sub(time.Unix(0, 0)))) // Sub saturates where UnixNano would wrap.
}

// Add returns t+d, or the nearest instant if that is out of range.
func (t Instant) Add(d time.Duration) Instant {
	if d > 0 && t > EndOfTime-Instant(d) {
		return EndOfTime
	}
	return max(0, t+Instant(d))
}

// Sub returns how long after earlier t is.
func (t Instant) Sub(earlier Instant) time.Duration { return time.Duration(t - earlier) }

// Time returns t in UTC, or the zero time for never.
func (t Instant) Time() time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.Unix(0, int64(t)).UTC()
}

func (t Instant) String() string { return t.Time().Format(time.RFC3339) }

// InstantWidth is the length of an instant in a key.
const InstantWidth = 16

// Key returns t as text that sorts as time does.
func (t Instant) Key() string {
	const zeros = "0000000000000000"
	digits := strconv.FormatInt(int64(t), 16)
	return zeros[len(digits):] + digits
}

// InstantIn returns the instant that s starts with, or 0.
func InstantIn(s string) Instant {
	t, _ := strconv.ParseInt(s[:min(len(s), InstantWidth)], 16, 64)
	return Instant(t)
}
