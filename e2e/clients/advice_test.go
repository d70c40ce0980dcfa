package clients

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestAdviceOnReferenceServers runs the built command on two servers that know
// nothing of this project.
func TestAdviceOnReferenceServers(t *testing.T) {
	t.Parallel()
	require.NoError(t, buildCommand())
	for name, want := range map[string]struct{ findings, allow, ask []string }{
		"filesystem": {
			findings: []string{"edit_file mixed-read-write", "edit_file ungated", "move_file ungated", "write_file ungated"},
			allow: []string{
				"directory_tree", "get_file_info", "list_allowed_directories", "list_directory", "list_directory_with_sizes",
				"read_file", "read_media_file", "read_multiple_files", "read_text_file", "search_files",
			},
			ask: []string{"create_directory", "edit_file", "move_file", "write_file"},
		},
		"memory": {
			findings: []string{"delete_entities ungated", "delete_observations ungated", "delete_relations ungated"},
			allow:    []string{"open_nodes", "read_graph", "search_nodes"},
			ask: []string{
				"add_observations", "create_entities", "create_relations", "delete_entities", "delete_observations", "delete_relations",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := []string{"--", "node", "node_modules/@modelcontextprotocol/server-" + name + "/dist/index.js", t.TempDir()}

			var findings []struct{ Tool, Rule, Severity, Fix string }
			assert.Equal(t, 1, planapply(t, &findings, slices.Concat([]string{"lint", "--json"}, server)))
			var got []string
			for _, f := range findings {
				got = append(got, f.Tool+" "+f.Rule)
				assert.Equal(t, "warning", f.Severity)
				assert.NotEmpty(t, f.Fix)
			}
			assert.ElementsMatch(t, want.findings, got)

			var settings struct{ Permissions map[string][]string }
			assert.Equal(t, 0, planapply(t, &settings, slices.Concat([]string{"permissions", "--server", name}, server)))
			rules := func(tools []string) (out []string) {
				for _, tool := range tools {
					out = append(out, "mcp__"+name+"__"+tool)
				}
				return out
			}
			assert.Equal(t, map[string][]string{"allow": rules(want.allow), "ask": rules(want.ask), "deny": {}}, settings.Permissions)
		})
	}
}

// planapply runs the command, decodes its output and returns its exit code.
func planapply(t *testing.T, output any, args []string) int {
	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "planapply"), args...)
	cmd.Env = append(os.Environ(), "MEMORY_FILE_PATH="+filepath.Join(t.TempDir(), "memory.jsonl"))
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Logf("%s", exit.Stderr)
	} else {
		require.NoError(t, err)
	}
	require.NoError(t, json.Unmarshal(out, output))
	return cmd.ProcessState.ExitCode()
}
