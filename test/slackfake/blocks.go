package slackfake

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"

	slackapi "github.com/slack-go/slack"
)

// maxBlockText is the size at which Slack has been seen to answer msg_blocks_too_long.
const maxBlockText = 13_000

// node is a block, an element or a text object. A field or a type that Towline does not use is refused, so nothing
// passes unchecked.
type node struct {
	Type     string `json:"type"`
	BlockID  string `json:"block_id"`
	ActionID string `json:"action_id"`
	// Text is a string in a text object, and a text object elsewhere.
	Text     json.RawMessage `json:"text"`
	Emoji    *bool           `json:"emoji"`
	Verbatim bool            `json:"verbatim"`
	Fields   []node          `json:"fields"`
	Elements []node          `json:"elements"`
	// Style is a name for a button or a list, and a set of flags for rich text.
	Style  json.RawMessage                     `json:"style"`
	Value  string                              `json:"value"`
	URL    string                              `json:"url"`
	Indent int                                 `json:"indent"`
	Border int                                 `json:"border"`
	Offset int                                 `json:"offset"`
	Title  string                              `json:"title"`
	Chart  *slackapi.DataVisualizationBarChart `json:"chart"`
}

// blockReader checks blocks and turns them into what a reader would see. It counts bytes, the strictest unit.
type blockReader struct {
	*workspace
	content  Content
	problems []string
	size     int
	charts   int
}

func strictly[T any](raw []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// blockContent reads a message's blocks, or refuses them.
func (w *workspace) blockContent(raw []byte) (Content, *refusal) {
	var blocks []node
	if !json.Valid(raw) {
		return Content{}, misuse("invalid_blocks_format")
	}
	if err := strictly(raw, &blocks); err != nil {
		return Content{}, misuse("invalid_blocks", err.Error())
	}
	r := blockReader{workspace: w, content: Content{Blocks: raw}}
	r.count("/blocks", len(blocks), 0, 50)
	var ids []string
	for i, block := range blocks {
		at := fmt.Sprint("/blocks/", i)
		if block.BlockID == "" {
			block.BlockID = fmt.Sprint("generated-", i)
		}
		ids = r.unique(at, "block_id", block.BlockID, ids)
		r.block(at, block)
	}
	switch {
	case len(r.problems) > 0:
		return Content{}, misuse("invalid_blocks", r.problems...)
	case r.size > maxBlockText:
		return Content{}, misuse("msg_blocks_too_long")
	}
	return r.content.completed(), nil
}

func (r *blockReader) block(at string, block node) {
	switch block.Type {
	case "header":
		r.add(Part{Kind: "header", Spans: r.nested(at+"/text", block.Text, 150, true)})
	case "section":
		r.section(at, block)
	case "context":
		r.count(at+"/elements", len(block.Elements), 1, 10)
		part := Part{Kind: "context"}
		for i, element := range block.Elements {
			if i > 0 {
				part.Spans = append(part.Spans, Span{Text: " · "})
			}
			part.Spans = append(part.Spans, r.textObject(elementAt(at, i), element, 3000, false)...)
		}
		r.add(part)
	case "divider":
	case "actions":
		r.buttons(at, block)
	case "rich_text":
		r.count(at+"/elements", len(block.Elements), 1, maxBlockText)
		for i, element := range block.Elements {
			r.richText(elementAt(at, i), element)
		}
	case "data_visualization":
		r.chart(at, block)
	default:
		r.problem(at+"/type", "unsupported type: %s", block.Type)
	}
}

func (r *blockReader) section(at string, block node) {
	if block.Text != nil || len(block.Fields) == 0 {
		r.add(Part{Kind: "text", Spans: r.nested(at+"/text", block.Text, 3000, false)})
	}
	r.count(at+"/fields", len(block.Fields), 0, 10)
	for i, field := range block.Fields {
		r.add(Part{Kind: "text", Spans: r.textObject(fmt.Sprint(at, "/fields/", i), field, 2000, false)})
	}
}

func (r *blockReader) buttons(at string, block node) {
	r.count(at+"/elements", len(block.Elements), 1, 25)
	var ids []string
	for i, element := range block.Elements {
		at := elementAt(at, i)
		button := Button{Value: element.Value, actionID: element.ActionID, blockID: block.BlockID}
		button.Label = spanText(r.nested(at+"/text", element.Text, 75, true))
		_ = json.Unmarshal(element.Style, &button.Style) // absent is the default style
		if element.Type != "button" || !slices.Contains([]string{"", "primary", "danger"}, button.Style) {
			r.problem(at, "must be a button with a known style")
		}
		r.length(at+"/value", element.Value, 0, 2000)
		ids = r.unique(at, "action_id", element.ActionID, ids)
		r.content.Buttons = append(r.content.Buttons, button)
	}
}

func (r *blockReader) richText(at string, element node) {
	switch element.Type {
	case "rich_text_section":
		r.add(Part{Kind: "text", Spans: r.richSpans(at, element)})
	case "rich_text_preformatted":
		r.add(Part{Kind: "code", Spans: r.richSpans(at, element)})
	case "rich_text_list":
		r.count(at+"/elements", len(element.Elements), 1, maxBlockText)
		for i, item := range element.Elements {
			r.add(Part{Kind: "item", Spans: r.richSpans(elementAt(at, i), item)})
		}
	default:
		r.problem(at+"/type", "unsupported type: %s", element.Type)
	}
}

func (r *blockReader) richSpans(at string, section node) (spans []Span) {
	r.count(at+"/elements", len(section.Elements), 1, maxBlockText)
	for i, element := range section.Elements {
		at := elementAt(at, i)
		var style struct{ Bold bool }
		_ = json.Unmarshal(element.Style, &style) // absent is the default style
		span := Span{Text: r.text(at, element, maxBlockText), Bold: style.Bold}
		switch element.Type {
		case "text":
			r.content.Live = append(r.content.Live, mentionsIn(span.Text)...)
		case "link":
			r.length(at+"/url", element.URL, 1, 3000)
			span.Live = element.URL
		default:
			r.problem(at+"/type", "unsupported type: %s", element.Type)
		}
		spans = append(spans, span)
	}
	return spans
}

func (r *blockReader) chart(at string, block node) {
	r.charts++
	r.count("/blocks/data_visualization", r.charts, 0, 2)
	chart := slackapi.DataVisualizationBlock{Type: slackapi.MBTDataVisualization, Title: block.Title, Chart: block.Chart}
	if err := chart.Validate(); err != nil {
		r.problem(at, "%v", err)
		return
	}
	r.add(Part{Kind: "chart", Spans: []Span{{Text: block.Title}}, Unit: block.Chart.AxisConfig.YLabel, Bars: block.Chart.Series[0].Data})
}

func (r *blockReader) nested(at string, raw json.RawMessage, limit int, plainOnly bool) []Span {
	var object node
	if err := strictly(raw, &object); err != nil {
		r.problem(at, "must provide a text object")
		return nil
	}
	return r.textObject(at, object, limit, plainOnly)
}

func (r *blockReader) textObject(at string, object node, limit int, plainOnly bool) []Span {
	text := r.text(at, object, limit)
	switch {
	case object.Type == "plain_text" && !object.Verbatim:
		return []Span{{Text: text}}
	case object.Type == "mrkdwn" && !plainOnly && object.Emoji == nil:
		return r.parse(text, !object.Verbatim, !object.Verbatim)
	}
	r.problem(at, "must be a valid text object for this place")
	return nil
}

func (r *blockReader) text(at string, object node, limit int) (text string) {
	if json.Unmarshal(object.Text, &text) != nil || !utf8.Valid(object.Text) {
		r.problem(at+"/text", "must provide a string")
	}
	r.length(at+"/text", text, 1, limit)
	return text
}

func (r *blockReader) length(at, text string, least, most int) {
	r.size += len(text)
	if len(text) < least {
		r.problem(at, "must be more than %d characters", least-1)
	} else if len(text) > most {
		r.problem(at, "must be less than %d characters", most+1)
	}
}

func (r *blockReader) count(at string, n, least, most int) {
	if n < least {
		r.problem(at, "must provide at least %d items", least)
	} else if n > most {
		r.problem(at, "no more than %d items allowed", most)
	}
}

func (r *blockReader) unique(at, field, id string, taken []string) []string {
	r.length(at+"/"+field, id, 0, 255)
	if id != "" && slices.Contains(taken, id) {
		r.problem(at+"/"+field, "`%s` %q already exists", field, id)
	}
	return append(taken, id)
}

func (r *blockReader) problem(at, format string, args ...any) {
	r.problems = append(r.problems, fmt.Sprintf(format, args...)+" [json-pointer:"+at+"]")
}

func (r *blockReader) add(part Part) { r.content.Parts = append(r.content.Parts, part) }

func elementAt(at string, i int) string { return fmt.Sprint(at, "/elements/", i) }
