package config

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"towline/internal/message"
)

// shortest holds the durations that would do harm if they were too short. Any other may be zero.
var shortest = map[string]time.Duration{
	"incidents.pendingAge": time.Second,
	"incidents.retention":  time.Minute,
	"approvals[].expiry":   time.Second,
	"heartbeat.interval":   time.Second,
}

var days = regexp.MustCompile(`^(\d{1,4})d(.*)$`)

// ParseDuration reads a Go duration, which may start with days, as in "1d12h". It refuses a negative one.
func ParseDuration(text string) (time.Duration, error) {
	var whole time.Duration
	rest := strings.TrimSpace(text)
	if parts := days.FindStringSubmatch(rest); parts != nil {
		count, _ := strconv.Atoi(parts[1]) // at most four digits
		whole, rest = time.Duration(count)*24*time.Hour, "0s"+parts[2]
	}
	duration, err := time.ParseDuration(rest)
	if err != nil || duration < 0 || whole+duration < 0 {
		if _, err := strconv.ParseUint(text, 10, 32); err == nil {
			return 0, fmt.Errorf("%s has no unit; write %[2]ss for seconds or %[2]sm for minutes", quote(text), text)
		}
		return 0, fmt.Errorf("%s is not a length of time; write it as in 90s, 5m, 2h30m or 7d", quote(text))
	}
	return whole + duration, nil
}

func checkDuration(text, path string) (time.Duration, error) {
	duration, err := ParseDuration(text)
	if least := shortest[generic(path)]; err == nil && duration < least {
		return 0, fmt.Errorf("%s is too short; give at least %s", quote(text), message.Duration(least))
	}
	return duration, err
}
