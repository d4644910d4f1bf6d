package message_test

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"towline/internal/message"
	"towline/test/property"
)

func TestDurationsReadAsPeopleSayThem(t *testing.T) {
	for duration, want := range map[time.Duration]string{
		-time.Second: "0s", 59600 * time.Millisecond: "1m", 194 * time.Second: "3m 14s", 14*time.Minute + 5*time.Second: "14m",
		125 * time.Minute: "2h 5m", 72 * time.Hour: "3d",
	} {
		if got := message.Duration(duration); got != want {
			t.Errorf("%v reads %q, want %q", duration, got, want)
		}
	}
}

func TestALongListIsCounted(t *testing.T) {
	for names, want := range map[string]string{"": "", "a": "a", "a b c": "a, b and c", "a b c d e": "a, b, c and 2 more"} {
		if got := message.List(strings.Fields(names), 3); got != want {
			t.Errorf("%q gives %q, want %q", names, got, want)
		}
	}
}

func TestShortenedTextIsValidAndWithinItsLimit(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text") + string(rapid.SliceOfN(rapid.Byte(), 0, 2).Draw(t, "bytes"))
		limit := rapid.IntRange(0, 40).Draw(t, "limit")
		got := message.Shorten(text, limit)
		if fits := utf8.ValidString(text) && len(text) <= limit; len(got) > limit || !utf8.ValidString(got) || fits && got != text {
			t.Fatalf("got %q", got)
		}
	})
}
