package drift

import (
	"strings"

	"towline/internal/fields"
	"towline/internal/message"
	"towline/internal/redact"
	"towline/internal/snapshot"
)

// longestValue keeps a drifted configuration file from filling a summary of thousands of releases.
const longestValue = 200

func (d departure) shown(redactor *redact.Redactor) snapshot.DriftedObject {
	if d.live == nil {
		return named(d.wanted, snapshot.DriftMissing, redactor)
	}
	object := named(d.wanted, snapshot.DriftChanged, redactor)
	for _, f := range d.fields {
		field := snapshot.DriftedField{Path: redactor.Name(f.shown.String()), Removed: f.found == nil, By: f.by.name, At: f.by.at}
		show := fields.In(d.wanted.GetKind(), f.shown, redactor)
		wanted, hidWanted := valueText(f.shown, f.wanted, show)
		found, hidFound := valueText(f.shown, f.found, show)
		// What was typed in place of a secret is a secret too, and one that nobody has told Towline of.
		if field.Secret = hidWanted || found == redact.Mark && hidFound; !field.Secret {
			field.Wanted, field.Found = excerpts(wanted, found)
		}
		object.Fields = append(object.Fields, field)
	}
	return object
}

func valueText(path fields.Path, node any, show fields.Show) (text string, hidden bool) {
	list, isList := node.([]any)
	if !isList || len(list) == 0 {
		return fields.Text(path, node, show)
	}
	if _, structured := list[0].(map[string]any); structured {
		return message.Count(len(list), "item"), false
	}
	items := make([]string, len(list))
	for i, item := range list {
		flag, _ := redact.FlagBefore(list, i)
		if !redact.SecretKey(flag) {
			flag = ""
		}
		var hid bool
		items[i], hid = fields.Text(path.Item(flag), item, show)
		hidden = hidden || hid
	}
	return "[" + strings.Join(items, ", ") + "]", hidden
}

// excerpts shortens two texts to the lines where they start to differ.
func excerpts(wanted, found string) (string, string) {
	for found != "" {
		line, _, more := strings.Cut(wanted, "\n")
		if !more || !strings.HasPrefix(found, line+"\n") || len(wanted) == len(line)+1 || len(found) == len(line)+1 {
			break
		}
		wanted, found = wanted[len(line)+1:], found[len(line)+1:]
	}
	return message.Shorten(wanted, longestValue), message.Shorten(found, longestValue)
}
