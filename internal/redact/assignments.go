package redact

import (
	"slices"
	"strings"
)

// assignment is "key=value" or "key: value", in any of the usual quotings.
type assignment struct {
	key      string
	keyStart int
	value    span
	// spoken marks an unquoted value after a colon and a space, which may be a sentence going on.
	spoken bool
}

// assignedSpans finds the values whose key is wanted and which are secret. A value is read for reach bytes at
// most, which keeps a text of nothing but separators from costing quadratic time. secret may widen it.
func assignedSpans(text string, reach int, wanted func(key string) bool, secret func(*assignment) bool) []span {
	var found []span
	for at := 0; at < len(text); at++ {
		if text[at] != ':' && text[at] != '=' {
			continue
		}
		before := strings.TrimRight(text[:at], `\"' `)
		start := len(before)
		for start > 0 && (isWordByte(before[start-1]) || before[start-1] == '-' || before[start-1] == '.') {
			start--
		}
		from := len(text) - len(strings.TrimLeft(text[at+1:], " \t"))
		if start == len(before) || from == len(text) || text[at] == ':' && isReference(text, start, len(before), at) || !wanted(before[start:]) {
			continue
		}
		value, quoted := valueAt(text[:min(len(text), from+reach)], from)
		a := assignment{key: before[start:], keyStart: start, value: value, spoken: text[at] == ':' && from > at+1 && !quoted}
		if value.end > value.start && secret(&a) {
			found = append(found, a.value)
			at = max(at, a.value.end-longestWord) // it may end in the next key, as in "token=a,password: b"
		}
	}
	return found
}

// secretLabel is SecretKey for a key in running text, which may be a dotted path such as "tokenService.image.tag".
func secretLabel(key string) bool {
	if !SecretKey(key) {
		return false
	}
	steps := strings.Split(strings.Trim(key, "."), ".")
	return SecretPath(steps) || len(steps) > 1 && slices.Contains(secretStems, strings.ToLower(strings.Join(steps[len(steps)-2:], "")))
}

// isReference tells an image, an address or a quoted object name before a colon from a key.
func isReference(text string, start, end, colon int) bool {
	if start > 0 && text[start-1] == '/' || strings.HasPrefix(text[colon:], "://") {
		return true
	}
	quoted := end < colon && text[end] != ' '
	return quoted && start > 2 && text[start-2] == ' ' && isWordByte(text[start-3])
}

const (
	// longestValue is the most that is hidden after a secret-looking key.
	longestValue = 16 << 10
	// longestWord is more than any commonplace secret takes.
	longestWord = 64
)

// valueAt finds the value that starts at from: the inside of quotes, a YAML block, or one word.
func valueAt(text string, from int) (value span, quoted bool) {
	rest := text[from:min(len(text), from+longestValue)]
	for _, quote := range []string{`\"`, `"`, `'`} {
		if inner, ok := strings.CutPrefix(rest, quote); ok {
			return span{from + len(quote), from + len(quote) + closing(inner, quote)}, true
		}
	}
	if header, _, ok := strings.Cut(rest[:min(len(rest), 4)], "\n"); ok && header != "" && strings.Trim(header, "|>+-") == "" {
		start := from + len(header) + 1
		return span{start, start + blockLength(text[start:])}, true
	}
	end := strings.IndexAny(rest, " \t\r\n\"")
	if end < 0 {
		end = len(rest)
	}
	if strings.HasPrefix(rest, Mark) {
		return span{from, from}, false
	}
	return span{from, from + len(strings.TrimRight(rest[:end], `,;)]}\`))}, false
}

func closing(text, quote string) int {
	for at := 0; at < len(text); at++ {
		switch {
		case strings.HasPrefix(text[at:], quote), text[at] == '\n':
			return at
		case text[at] == '\\':
			at++
		}
	}
	return len(text)
}

// blockLength measures the lines that are indented at least as far as the first.
func blockLength(text string) int {
	indent := text[:len(text)-len(strings.TrimLeft(text, " "))]
	length := 0
	for line := range strings.Lines(text) {
		if indent == "" || !strings.HasPrefix(line, indent) && line != "\n" {
			break
		}
		length += len(line)
	}
	return len(strings.TrimRight(text[:length], "\n"))
}

// looksSecret tells "password: hunter2" from "failed to get token: connection refused". It takes the rest of a YAML
// line as the value.
func (a *assignment) looksSecret(text string) bool {
	value := text[a.value.start:a.value.end]
	if isSwitch(value) || value == Mark || strings.Trim(value, "{[") == "" {
		return false
	}
	if !a.spoken {
		return true
	}
	rest, _, _ := strings.Cut(text[a.value.end:min(len(text), a.value.end+longestValue)], "\n")
	lead := strings.TrimRight(text[:a.keyStart], " \t-+")
	strong := hasSecretStem(strings.Join(words(a.key), ""))
	if strong && (lead == "" || strings.HasSuffix(lead, "\n")) {
		a.value.end += len(strings.TrimRight(rest, "\r"))
		return true
	}
	word := strings.TrimRight(value, ":.")
	if strings.TrimSpace(rest) == "" || strings.ContainsFunc(word, isNotLetter) {
		return true
	}
	return strong && !ordinary[strings.ToLower(word)]
}

func isSwitch(value string) bool {
	return value == "true" || value == "false" || value == "null" || value == "nil" || value == "<nil>"
}

func isNotLetter(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }

func isWordByte(b byte) bool { return !isNotLetter(rune(b)) || b >= '0' && b <= '9' || b == '_' }
