// Package terminal is the front end for a terminal or a pipe.
package terminal

import (
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"towline/internal/message"
)

// Printer writes documents, each whole, from any goroutine.
type Printer struct {
	renderer renderer
	mutex    sync.Mutex
	out      io.Writer
}

// NewPrinter uses colour only where out is a terminal and NO_COLOR is not set.
func NewPrinter(out io.Writer) *Printer {
	coloured := IsTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return &Printer{out: out, renderer: renderer{palette: palette(coloured), zone: time.Local}}
}

// IsTerminal reports whether out is a terminal.
func IsTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Print writes one document.
func (p *Printer) Print(document message.Document) error {
	return p.write(p.renderer.document(document))
}

func (p *Printer) write(text string) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	_, err := io.WriteString(p.out, text)
	return err
}

// Render gives a document as text without colour.
func Render(document message.Document) string {
	return renderer{zone: time.Local}.document(document)
}
