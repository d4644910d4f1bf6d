package terminal

import (
	"math"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	clocktesting "k8s.io/utils/clock/testing"
	"pgregory.net/rapid"

	"towline/internal/message"
	"towline/internal/snapshot"
	"towline/test/property"
)

func full() message.Document {
	return message.Document{
		Tone: message.Broken, Title: "web is stalled", Context: []string{"prod", "HelmRelease apps/web"},
		Since: time.Date(2026, 3, 1, 2, 30, 0, 0, time.UTC), Text: "The upgrade timed out.",
		Sections: []message.Section{
			{Facts: []snapshot.Fact{{Label: "Impact", Text: "Down."}, {Label: "Now", Text: "One.\nTwo."}}},
			{Heading: "Next", Text: "Try:", Items: []string{"this\nfirst", "that"}, Code: "a:\n  b: 1\n"},
			{Chart: &message.Chart{Title: "Deploys", Unit: "s", Bars: []message.Bar{
				{Label: "9", Value: 1}, {Label: "10", Value: 900, Note: "15m, slow"}, {Label: "11", Value: 0},
			}}},
		},
		Links:      []message.Link{{Label: "Runbook", URL: "https://a.example"}},
		Buttons:    []message.Button{{Label: "Reset", Command: "reset"}},
		Attachment: &message.Attachment{Name: "web.diff", Type: "diff", Content: "-old\n+new\n"},
	}
}

func TestADocumentAsText(t *testing.T) {
	const want = `✗ web is stalled
prod · HelmRelease apps/web · since 1 Mar 02:30 UTC
The upgrade timed out.

Impact  Down.
Now     One.
        Two.

Next
Try:
  • this
    first
  • that
    a:
      b: 1

Deploys
  9  █                              1 s
  10 ██████████████████████████████ 15m, slow
  11                                0 s

Runbook  https://a.example

web.diff
-old
+new
`
	if diff := cmp.Diff(want, renderer{zone: time.UTC}.document(full())); diff != "" {
		t.Error(diff)
	}
}

func TestColourIsForTerminalsOnly(t *testing.T) {
	var piped strings.Builder
	if err := NewPrinter(&piped).Print(full()); err != nil || strings.Contains(piped.String(), "\x1b") {
		t.Errorf("a pipe got %q, %v", piped.String(), err)
	}
	if text := (renderer{palette: true, zone: time.UTC}).document(full()); !strings.Contains(text, "\x1b[32m+new\x1b[0m") {
		t.Errorf("a terminal got %q", text)
	}
}

func TestAnyTextStaysInert(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		pieces := rapid.SampledFrom([]string{"\x1b[2J", "\x1b]0;title\a", "\r", "\b", "\u009b", "\u202e", "\xff", "\x9b", "\n", "é", " "})
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
		document := full().MapText(func(string) string { return text })
		document.Links[0], document.Attachment.Name = message.Link{Label: text, URL: text}, text
		chart := document.Sections[2].Chart
		chart.Unit, chart.Bars[0].Note = text, ""
		chart.Bars[0].Value = rapid.SampledFrom([]float64{-1, 0, math.NaN(), math.Inf(1)}).Draw(t, "value")
		got := Render(document)
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && unicode.IsControl(r) || r == '\u202e' }) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestThreadsAsALog(t *testing.T) {
	var out strings.Builder
	sender := NewSender(&out, clocktesting.NewFakeClock(time.Date(2026, 3, 1, 2, 30, 0, 0, time.Local)))
	post := func(thread, key string, document message.Document) message.Posted {
		posted, err := sender.Post(t.Context(), message.Place{Thread: thread}, key, document)
		if err != nil {
			t.Fatal(err)
		}
		return posted
	}
	edit := func(at message.Posted, document message.Document) {
		if err := sender.Edit(t.Context(), at, "", document); err != nil {
			t.Fatal(err)
		}
	}
	card := message.Document{
		Tone: message.Broken, Title: "db is stalled", Context: []string{"prod"}, Text: "It timed out.",
		Sections: []message.Section{{Facts: []snapshot.Fact{{Label: "Impact", Text: "Down."}}}},
	}
	db := post("", "db", card)
	card.Buttons = []message.Button{{Label: "Reset"}}
	edit(db, card)
	card.Sections = []message.Section{{Facts: []snapshot.Fact{{Label: "Impact", Text: "Down."}, {Label: "Blocks", Text: "web"}}}}
	edit(db, card)
	post("", "api", message.Document{Tone: message.Warning, Title: "api is slow"})
	post(db.ID, "db/1", message.Document{Text: "Ready after 52s."})
	card.Tone, card.Title = message.Good, "db has recovered"
	edit(db, card)

	const want = `02:30:00 ✗ db is stalled
         prod
         It timed out.

         Impact  Down.
02:30:00 └ Blocks  web

02:30:00 ! api is slow

02:30:00 db is stalled · prod
         └ Ready after 52s.

02:30:00 ✓ db has recovered
         prod
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
	if found, ok, _ := sender.Find(t.Context(), message.Place{}, "db", time.Hour); !ok || found != db {
		t.Errorf("Find gives %v, %t", found, ok)
	}
	if _, ok, _ := sender.Find(t.Context(), message.Place{}, "never", time.Hour); ok {
		t.Error("Find finds what was never posted")
	}
}
