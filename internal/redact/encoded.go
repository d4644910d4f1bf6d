package redact

import (
	"encoding/base64"
	"strings"
	"unicode"
	"unicode/utf8"
)

// deepest is how many layers of base64 are looked through.
const deepest = 3

// encodedSpans finds runs of base64 that decode to text with a secret in it.
func (r *Redactor) encodedSpans(text string, depth int) []span {
	var found []span
	for start := 0; start < len(text) && depth < deepest; start++ {
		end := start
		for end < len(text) && (isWordByte(text[end]) || strings.IndexByte("+/-", text[end]) >= 0) {
			end++
		}
		if decoded, ok := decodeBase64(text[start:end]); ok && len(r.spans(decoded, depth+1)) > 0 {
			found = append(found, span{start, len(text) - len(strings.TrimLeft(text[end:], "="))})
		}
		start = end
	}
	return found
}

// decodeBase64 decodes what is base64 for readable text.
func decodeBase64(encoded string) (string, bool) {
	if len(encoded) < distinctive {
		return "", false
	}
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(encoded, "-_") {
		encoding = base64.RawURLEncoding
	}
	raw, err := encoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil || !utf8.Valid(raw) {
		return "", false
	}
	decoded := string(raw)
	return decoded, !strings.ContainsFunc(decoded, func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) })
}
