package fields

import (
	"fmt"
	"strconv"
	"strings"

	"towline/internal/redact"
)

// Show gives a leaf as it may be shown. It is Redactor.Field or Redactor.Value.
type Show func(keys []string, leaf string) string

// Hidden shows nothing.
func Hidden([]string, string) string { return redact.Mark }

// In returns how the field at a path of an object of that kind may be shown.
func In(kind string, path Path, redactor *redact.Redactor) Show {
	if len(path) == 0 {
		return Hidden
	}
	first, last := path[0].Name, path[len(path)-1].Name
	switch {
	case kind == "Secret" && first != "type" && first != "immutable" && (first != "metadata" || len(path) > 1 && path[1].Name != "labels"):
		return Hidden
	case first == "binaryData", strings.Contains(strings.ToLower(last), "checksum"), strings.HasSuffix(last, "last-applied-configuration"):
		// A checksum of a secret lets guesses be tested, and tells a reader nothing.
		return Hidden
	default:
		return redactor.Field
	}
}

// Text gives a leaf as it may be shown, and reports whether anything was hidden. An absent leaf is "".
func Text(path Path, leaf any, show Show) (text string, hidden bool) {
	switch leaf := leaf.(type) {
	case nil:
		return "", false
	case map[string]any:
		return summarise(len(leaf), "{}", "{…}"), false
	case []any:
		return summarise(len(leaf), "[]", "[…]"), false
	}
	plain := redact.Scalar(leaf)
	if shown := show(path.Keys(), plain); shown != plain {
		return shown, true
	}
	if _, isString := leaf.(string); isString && readsAsOther(plain) {
		return fmt.Sprintf("%q", plain), false
	}
	return plain, false
}

func summarise(size int, empty, full string) string {
	if size == 0 {
		return empty
	}
	return full
}

// readsAsOther reports whether a string needs quotes to be told from a number, a switch or nothing.
func readsAsOther(text string) bool {
	_, err := strconv.ParseInt(text, 10, 64)
	return err == nil || text == "" || text == "true" || text == "false" || text != strings.Trim(text, " ") && !strings.Contains(text, "\n")
}
