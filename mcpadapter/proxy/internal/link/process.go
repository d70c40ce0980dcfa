package link

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planapply/planapply/mcpadapter/proxy/internal/wire"
)

// exitPatience is how long a process has to exit after its input is closed, and
// again after it is told to stop. Clients give the proxy about four seconds in all.
const exitPatience = time.Second

// Command returns the source of a server that is a program, spoken to over stdio.
// What it writes that is no message goes to stderr, from several goroutines.
func Command(command []string, stderr io.Writer) Source {
	return Source{Dial: func(context.Context) (mcp.Connection, error) { return startProcess(command, stderr) }}
}

// A process is a connection to a child process. It differs from go-sdk's in
// surviving a line that is no message, and in ending the child's own children,
// since a server is often started through npx or a shell.
type process struct {
	cmd    *exec.Cmd
	stderr io.Writer

	input   *os.File
	writing sync.Mutex
	output  *os.File
	lines   *bufio.Scanner

	exited chan struct{}
	// Close is called at most once.
	close func() error
}

func startProcess(command []string, stderr io.Writer) (*process, error) {
	childInput, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childInput.Close()
	output, childOutput, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	defer childOutput.Close()

	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin = childInput
	cmd.Stdout = childOutput
	cmd.Stderr = stderr
	cmd.Env = slices.DeleteFunc(os.Environ(), isOwnVariable)
	cmd.SysProcAttr = inOwnGroup()
	cmd.WaitDelay = exitPatience
	p := &process{cmd: cmd, stderr: stderr, input: input, output: output, lines: bufio.NewScanner(output), exited: make(chan struct{})}
	p.lines.Buffer(make([]byte, 64<<10), MaxMessage)
	p.close = sync.OnceValue(p.end)

	started := make(chan error)
	go p.run(started)
	if err := <-started; err != nil {
		return nil, errors.Join(err, input.Close(), output.Close())
	}
	return p, nil
}

// isOwnVariable finds the variables that can hold the gate's keys, or its store's password.
func isOwnVariable(pair string) bool { return strings.HasPrefix(strings.ToUpper(pair), "PLANAPPLY_") }

func (p *process) run(started chan<- error) {
	// Linux signals the child when the thread that started it ends, so keep that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := p.cmd.Start()
	started <- err
	if err != nil {
		return
	}
	_ = p.cmd.Wait() // ProcessState says how it ended.
	killGroup(p.cmd.Process)
	close(p.exited)
	// A child that has left the group could hold the output open for ever.
	time.AfterFunc(2*exitPatience, func() { _ = p.output.Close() })
}

// Read implements [mcp.Connection].
func (p *process) Read(context.Context) (jsonrpc.Message, error) {
	for p.lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(p.lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		message, err := jsonrpc.DecodeMessage(bytes.Clone(line))
		if err == nil {
			return message, nil
		}
		fmt.Fprintf(p.stderr, "%s\n", line)
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("the server sent a message of more than %d bytes", MaxMessage)
	}
	if !p.exitsWithin(exitPatience) {
		return nil, errors.New("the server closed its output")
	}
	return nil, p.exitError()
}

func (p *process) exitError() error { return fmt.Errorf("the server ended (%v)", p.cmd.ProcessState) }

// Write implements [mcp.Connection].
func (p *process) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return fmt.Errorf("%w: %w", wire.ErrNotSent, err)
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("%w: %w", wire.ErrNotSent, err)
	}
	written, err := p.input.Write(append(data, '\n'))
	if err == nil {
		return nil
	}
	if p.exitsWithin(exitPatience) {
		err = p.exitError() // It says more than "broken pipe".
	}
	if written == 0 {
		return fmt.Errorf("%w: %w", wire.ErrNotSent, err)
	}
	return err
}

// Close implements [mcp.Connection].
func (p *process) Close() error { return p.close() }

// end stops the process as MCP specifies: by closing its input, then by asking,
// then by force. It returns an error if the process failed without being signalled.
func (p *process) end() error {
	_ = p.input.Close() // The signals follow in any case.
	if p.exitsWithin(exitPatience) {
		if p.cmd.ProcessState.Success() {
			return nil
		}
		return p.exitError()
	}
	stopGroup(p.cmd.Process)
	if !p.exitsWithin(exitPatience) {
		killGroup(p.cmd.Process)
		<-p.exited
	}
	return nil
}

func (p *process) exitsWithin(limit time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(limit):
		return false
	}
}

// SessionID implements [mcp.Connection].
func (*process) SessionID() string { return "" }
