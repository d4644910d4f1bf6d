// Package logs makes Towline's structured log, in which no secret appears.
package logs

import (
	"fmt"
	"io"
	"log/slog"

	"towline/internal/message"
	"towline/internal/redact"
)

// longestValue keeps a controller's megabyte of error text out of the log.
const longestValue = 4096

// New logs one JSON object a line. It hides whatever looks secret, and the given secrets of Towline's own.
func New(out io.Writer, level slog.Leveler, secrets ...string) *slog.Logger {
	redactor := redact.New()
	for _, secret := range secrets {
		if secret != "" {
			redactor.AddSecret("token", secret)
		}
	}
	return slog.New(slog.NewJSONHandler(out, &slog.HandlerOptions{
		Level: level,
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			switch attr.Value.Kind() {
			case slog.KindDuration:
				return slog.String(attr.Key, attr.Value.String())
			case slog.KindString, slog.KindAny:
				if redact.SecretKey(attr.Key) {
					return slog.String(attr.Key, redact.Mark)
				}
				// A structured value becomes text, with its field names, so that nothing inside it escapes redaction.
				return slog.String(attr.Key, message.Shorten(redactor.Text(fmt.Sprintf("%+v", attr.Value.Any())), longestValue))
			default:
				return attr
			}
		},
	}))
}
