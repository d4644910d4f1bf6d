package slack

import (
	"cmp"
	"context"
	"slices"

	slackapi "github.com/slack-go/slack"

	"towline/internal/message"
)

const (
	maxSnippetBytes = 1_000_000
	maxFileName     = 200
	// inlineBytes is how much of an attachment goes into a message when it cannot be a file.
	inlineBytes = 6000
)

// attach uploads an attachment to a thread. The message before it has arrived, so a failure here is not the caller's:
// the thread gets the start of the text instead.
func (c *Client) attach(ctx context.Context, asker string, to message.Place, key string, attachment message.Attachment) {
	content := printable(attachment.Content)
	if content == "" {
		return
	}
	file := slackapi.UploadFileParameters{
		Channel: to.Channel, ThreadTimestamp: to.Thread, Content: content, FileSize: len(content),
		Filename: cmp.Or(inertLine(attachment.Name, maxFileName), "details.txt"),
	}
	file.Title = file.Filename
	if len(content) <= maxSnippetBytes { // a larger one goes whole, as a file to download
		file.SnippetType = "text"
		if attachment.Type == "diff" || attachment.Type == "yaml" {
			file.SnippetType = attachment.Type
		}
	}
	err := c.call(ctx, request{method: uploadFile, asker: asker}, func() error {
		_, err := c.api.UploadFileContext(ctx, file)
		return err
	})
	if err == nil {
		return
	}
	c.log.WarnContext(ctx, "Could not upload an attachment", "error", err)
	instead := inline(message.Document{Attachment: &attachment}, "Slack did not take the file, so this is only its start.")
	if _, err := c.post(ctx, asker, to, key+"/attachment", instead); err != nil {
		c.log.ErrorContext(ctx, "An attachment was not delivered", "error", err)
	}
}

// inline moves a document's attachment into its text, and gives whyCut as the reason if it is too long for that.
func inline(d message.Document, whyCut string) message.Document {
	if d.Attachment == nil || d.Attachment.Content == "" {
		return d
	}
	section := message.Section{Heading: d.Attachment.Name, Code: message.Shorten(d.Attachment.Content, inlineBytes)}
	if len(d.Attachment.Content) > inlineBytes {
		section.Text = whyCut
	}
	d.Sections, d.Attachment = append(slices.Clone(d.Sections), section), nil
	return d
}
