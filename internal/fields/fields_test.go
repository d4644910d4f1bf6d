package fields_test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"towline/internal/fields"
	"towline/internal/redact"
)

func TestCompareNamesEachDifferenceByItsPath(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"{a: 1, b: null}", "{a: 1.0}", ""},
		{"{a: 1}", `{a: "1"}`, `a 1>"1"`},
		{"{a: {b.c: x}}", "{a: {b.c: z, d: true}}", `a."b.c" x>z; a.d >true`},
		{"{a: {}}", "{}", "a {}>"},
		{"{a: {k: v}}", "{a: [v]}", "a.k v>; a[] >v"},
		{"{c: [{name: a, v: 1}, {name: b, v: 2}]}", "{c: [{name: new}, {name: a, v: 1}, {name: b, v: 3}]}", "c[new].name >new; c[b].v 2>3"},
		{"{c: [{name: a}, {name: b}]}", "{c: [{name: b}, {name: a}]}", "c reordered"},
		{"{c: [{name: a, v: 1}, {name: a, v: 2}]}", "{c: [{name: a, v: 1}, {name: a, v: 3}]}", "c[1].v 2>3"},
		{"{args: [a, b, b]}", "{args: [c, a, b]}", "args[] b>; args[] >c"},
		{"{args: [a, b]}", "{args: [b, a]}", "args reordered"},
		{"{args: [--token, a]}", "{args: [--token, b]}", "args[--token] [redacted]>; args[--token] >[redacted]"},
		{"{env: [{name: API_KEY, value: a}]}", "{env: [{name: API_KEY, value: b}]}", "env[API_KEY].value [redacted]>[redacted]"},
		{"{env: [{name: PW, value: a}, {name: PW, value: b}]}", "{env: [{name: PW, value: a}, {name: PW, value: c}]}", "env[PW].value [redacted]>[redacted]"},
		{"{checksum/config: a}", "{checksum/config: b}", "checksum/config [redacted]>[redacted]"},
	} {
		var before, after any
		if yaml.Unmarshal([]byte(c.before), &before) != nil || yaml.Unmarshal([]byte(c.after), &after) != nil {
			t.Fatalf("%v is not YAML", c)
		}
		var lines []string
		for _, d := range fields.Compare(before, after) {
			show := fields.In("Deployment", d.Path, redact.New())
			was, _ := fields.Text(d.Path, d.Before, show)
			now, _ := fields.Text(d.Path, d.After, show)
			line := fmt.Sprintf("%s %s>%s", d.Path, was, now)
			if d.Reordered {
				line = d.Path.String() + " reordered"
			}
			lines = append(lines, line)
		}
		if got := strings.Join(lines, "; "); got != c.want {
			t.Errorf("%s against %s gives %q, want %q", c.before, c.after, got, c.want)
		}
	}
}
