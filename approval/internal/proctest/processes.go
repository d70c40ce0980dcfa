// Package proctest runs a test in many processes at once.
package proctest

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const childVariable = "PLANAPPLY_TEST_CHILD"

// InChild reports whether [Processes] started this process. If so it calls f
// with each argument in turn, at the same moment as the other children do.
func InChild(t *testing.T, f func(arg string)) bool {
	if os.Getenv(childVariable) != t.Name() {
		return false
	}
	for args := bufio.NewScanner(os.Stdin); args.Scan(); {
		f(args.Text())
		fmt.Println("done")
	}
	return true
}

// Processes runs the top-level test t in n child processes, which call
// [InChild], and fails t if any of them fails.
func Processes(t *testing.T, n int, args ...string) {
	t.Helper()
	type child struct {
		cmd    *exec.Cmd
		in     io.WriteCloser
		out    *bufio.Reader
		stderr bytes.Buffer
	}
	children := make([]child, n)
	for i := range children {
		c := &children[i]
		c.cmd = exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		c.cmd.Env, c.cmd.Stderr = append(os.Environ(), childVariable+"="+t.Name()), &c.stderr
		out, err := c.cmd.StdoutPipe()
		require.NoError(t, err)
		c.out = bufio.NewReader(out)
		c.in, err = c.cmd.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, c.cmd.Start())
	}
	output := make([]string, n)
	for _, arg := range args {
		for i := range children {
			_, _ = fmt.Fprintln(children[i].in, arg) // Wait reports a child that has ended
		}
		for i := range children {
			line, _ := children[i].out.ReadString('\n')
			output[i] += line
		}
	}
	var wg sync.WaitGroup
	for i := range children {
		c := &children[i]
		wg.Go(func() {
			_ = c.in.Close()
			rest, _ := io.ReadAll(c.out)
			assert.NoError(t, c.cmd.Wait(), "%s%s%s", output[i], rest, &c.stderr)
		})
	}
	wg.Wait()
}
