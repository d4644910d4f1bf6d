// Package baseline decides what is usual for a release, which deploys are slow, and where their time went. It does no
// I/O and takes the time as an argument.
package baseline

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"towline/internal/snapshot"
)

// Annotations that tune the baseline of one HelmRelease or Kustomization.
const (
	EnabledAnnotation     = snapshot.AnnotationPrefix + "baseline"
	FactorAnnotation      = snapshot.AnnotationPrefix + "baseline-factor"
	MinIncreaseAnnotation = snapshot.AnnotationPrefix + "baseline-min-increase"
)

const maxFactor = 1000

// Settings say what counts as slow.
type Settings struct {
	// Enabled turns the alerts on. Deploys are timed and judged either way.
	Enabled bool
	// Factor is the least multiple of the usual time that is slow, and MinIncrease the least time over it.
	Factor      float64
	MinIncrease time.Duration
}

// For applies an object's annotations. One that cannot be read changes nothing, and is described in problems.
func (s Settings) For(object *snapshot.Object) (tuned Settings, problems []string) {
	apply := func(annotation, wanted string, set func(value string) bool) {
		if value, present := object.Annotations[annotation]; present && !set(strings.ToLower(strings.TrimSpace(value))) {
			problems = append(problems, fmt.Sprintf("The annotation %s is ignored: it must be %s.", annotation, wanted))
		}
	}
	apply(EnabledAnnotation, `"on" or "off"`, func(value string) bool {
		switch value {
		case "on", "true", "enabled":
			s.Enabled = true
		case "off", "false", "disabled":
			s.Enabled = false
		default:
			return false
		}
		return true
	})
	apply(FactorAnnotation, fmt.Sprintf(`a number above 1 and at most %d, such as "3"`, maxFactor), func(value string) bool {
		factor, err := strconv.ParseFloat(value, 64)
		valid := err == nil && factor > 1 && factor <= maxFactor
		if valid {
			s.Factor = factor
		}
		return valid
	})
	apply(MinIncreaseAnnotation, `a duration, such as "5m"`, func(value string) bool {
		increase, err := time.ParseDuration(value)
		valid := err == nil && increase >= 0
		if valid {
			s.MinIncrease = increase
		}
		return valid
	})
	return s, problems
}
