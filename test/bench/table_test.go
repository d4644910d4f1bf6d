//go:build bench && linux

package bench

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// table is the result, in Markdown.
type table struct{ strings.Builder }

func (t *table) row(cells ...string) { fmt.Fprintf(t, "| %s |\n", strings.Join(cells, " | ")) }

func (t *table) head(cells ...string) {
	t.row(cells...)
	fmt.Fprintf(t, "|%s\n", strings.Repeat("---|", len(cells)))
}

// target is the most that a measure may be with up to 1,000 releases, and with more. The zero value sets none.
type target struct{ small, large float64 }

func (t *table) measure(name string, value float64, unit string, limits target) {
	figure, limit := fmt.Sprintf("%.0f %s", value, unit), limits.large
	if value < 10 && value != 0 {
		figure = fmt.Sprintf("%.1f %s", value, unit)
	}
	if *size <= 1000 {
		limit = limits.small
	}
	goal := ""
	if limit > 0 {
		if goal = fmt.Sprintf("%.0f %s", limit, unit); value > limit {
			figure += " (missed)"
		}
	}
	progress("%s: %s", name, figure)
	t.row(name, figure, goal)
}

// percentile is by nearest rank, in milliseconds.
func percentile(samples []time.Duration, percent float64) float64 {
	rank := int(math.Ceil(percent / 100 * float64(len(samples))))
	return slices.Sorted(slices.Values(samples))[rank-1].Seconds() * 1000
}
