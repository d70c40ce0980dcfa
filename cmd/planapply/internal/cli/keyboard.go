package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/planapply/planapply/cmd/planapply/internal/terminal"
)

// A Keyboard asks the person at the terminal. Questions go to standard error.
type Keyboard struct {
	fd  int
	in  io.Reader
	Out *terminal.Printer
	// reading delivers the one read that is under way. It is closed at the end of input.
	reading chan []byte
	unread  []byte
}

// ErrNoAnswer means that the person declined, or left the question.
var ErrNoAnswer = Failf(ErrDeclined, "nothing was changed")

// quiet is how long the keys must rest before a fresh question is put.
const quiet = 400 * time.Millisecond

// Keyboard returns nil unless a person can both see a question and answer it.
func (a *App) Keyboard() *Keyboard {
	fd, in := terminal.Descriptor(a.Stdin)
	if !in || !a.Err.IsTerminal() {
		return nil
	}
	return &Keyboard{fd: fd, in: a.Stdin, Out: a.Err}
}

// Ask returns a line. Ctrl-C, Ctrl-D and the end of ctx give errNoAnswer.
func (k *Keyboard) Ask(ctx context.Context, prompt string) (string, error) {
	return k.readLine(ctx, prompt, false)
}

// AskFresh is ask for a question that the person could not foresee. It drops
// what they typed earlier, a half-typed line included, and are still typing.
func (k *Keyboard) AskFresh(ctx context.Context, prompt string) (string, error) {
	return k.readLine(ctx, prompt, true)
}

// Confirm asks a question, and returns ErrNoAnswer unless the answer is yes.
func (k *Keyboard) Confirm(ctx context.Context, question string) error {
	answer, err := k.Ask(ctx, question+" [y/N] ")
	if err != nil {
		return err
	}
	answer = strings.ToLower(answer)
	if answer != "y" && answer != "yes" {
		return ErrNoAnswer
	}
	return nil
}

func (k *Keyboard) readLine(ctx context.Context, prompt string, fresh bool) (line string, err error) {
	if k.Out.Failed != nil { // What the question is about was not shown.
		return "", k.Out.Failed
	}
	before, err := term.MakeRaw(k.fd)
	if err != nil {
		return "", err
	}
	if fresh {
		err = k.drain(ctx)
	}
	if err == nil {
		t := term.NewTerminal(keys{ctx, k}, prompt)
		if err = t.SetSize(k.Out.Size()); err == nil {
			line, err = t.ReadLine()
		}
	}
	if err := term.Restore(k.fd, before); err != nil {
		return "", err
	}
	if errors.Is(err, io.EOF) {
		k.Out.Line("")
		return "", ErrNoAnswer
	}
	return strings.TrimSpace(line), err
}

// drain drops what is typed until the keys have rested. Ctrl-C ends the input.
func (k *Keyboard) drain(ctx context.Context) error {
	const ctrlC = 3
	for {
		k.unread = nil
		if err := k.fill(ctx, time.After(quiet)); err != nil || len(k.unread) == 0 {
			return err
		}
		if bytes.IndexByte(k.unread, ctrlC) >= 0 {
			return io.EOF
		}
	}
}

// fill waits for input, or until timeout.
func (k *Keyboard) fill(ctx context.Context, timeout <-chan time.Time) error {
	if k.reading == nil {
		k.reading = make(chan []byte, 1)
		go func(done chan<- []byte) {
			defer close(done)
			buf := make([]byte, 4096)
			if n, _ := k.in.Read(buf); n > 0 {
				done <- buf[:n]
			}
		}(k.reading)
	}
	select {
	case typed, ok := <-k.reading:
		if !ok {
			return io.EOF
		}
		k.unread = typed
		k.reading = nil
	case <-timeout:
	case <-ctx.Done():
		return io.EOF
	}
	return nil
}

// keys is a keyboard as a line editor uses it, for one question.
type keys struct {
	ctx context.Context
	*Keyboard
}

func (k keys) Write(b []byte) (int, error) { return k.Out.Write(b) }

func (k keys) Read(b []byte) (int, error) {
	if len(k.unread) == 0 {
		if err := k.fill(k.ctx, nil); err != nil {
			return 0, err
		}
	}
	n := copy(b, k.unread)
	k.unread = k.unread[n:]
	return n, nil
}
