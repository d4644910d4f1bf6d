package digest_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"towline/bot/digest"
	"towline/test/property"
)

// served looks at the clock every step, and gives the times at which a slot was due.
func served(schedule digest.Schedule, from time.Time, length, step time.Duration) (times []time.Time) {
	last := schedule.Present(from)
	for now := from; now.Sub(from) < length; now = now.Add(step) {
		if slot, due := schedule.Due(last, now); due {
			last, times = slot, append(times, now)
		}
	}
	return times
}

func TestSlotsAcrossChangesOfTheClocks(t *testing.T) {
	for _, c := range []struct {
		name, cron, zone, from string
		want                   []string // in UTC
	}{
		{"a skipped time comes right after", "30 2 * * *", "Europe/Berlin", "2027-03-27", []string{"27 01:30", "28 01:00", "29 00:30"}},
		{"a repeated time comes once", "30 2 * * *", "Europe/Berlin", "2027-10-30", []string{"30 00:30", "31 00:30", "01 01:30"}},
		{"nine stays nine", "0 9 * * *", "America/New_York", "2027-03-13", []string{"13 14:00", "14 13:00", "15 13:00"}},
		{"a day without a midnight", "@daily", "America/Havana", "2027-03-13", []string{"13 05:00", "14 05:00", "15 04:00"}},
		{"weekdays", "0 9 * * 1-5", "", "2027-03-13", []string{"15 09:00"}},
	} {
		schedule, err := digest.ParseSchedule(c.cron, c.zone)
		if err != nil {
			t.Fatal(err)
		}
		from, _ := time.Parse(time.DateOnly, c.from)
		var got []string
		for _, at := range served(schedule, from, 72*time.Hour, time.Minute) {
			got = append(got, at.Format("02 15:04"))
			if slot, _ := schedule.Due(schedule.Present(from), at); at.After(schedule.Instant(slot)) {
				t.Errorf("%s: the slot %s would be called late", c.name, slot)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: due at %q, want %q", c.name, got, c.want)
		}
	}
}

func TestADailySlotComesOnceADay(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		zone := rapid.SampledFrom([]string{"Europe/London", "America/Los_Angeles", "Australia/Lord_Howe", "America/Santiago"}).Draw(t, "zone")
		cron := fmt.Sprintf("%d %d * * *", rapid.IntRange(0, 59).Draw(t, "minute"), rapid.IntRange(0, 4).Draw(t, "hour"))
		schedule, err := digest.ParseSchedule(cron, zone)
		if err != nil {
			t.Fatal(err)
		}
		_, change := schedule.Instant(rapid.SampledFrom([]digest.Slot{"2027-01-01T12:00", "2027-07-01T12:00"}).Draw(t, "season")).ZoneBounds()
		noon := schedule.Instant(schedule.Present(change.AddDate(0, 0, -3))[:len("2027-01-01")] + "T12:00")
		step := time.Duration(rapid.IntRange(10, 300).Draw(t, "step")) * time.Minute
		if got := len(served(schedule, noon, 7*24*time.Hour, step)); got != 7 {
			t.Fatalf("%d slots in the week from %s", got, noon)
		}
	})
}
