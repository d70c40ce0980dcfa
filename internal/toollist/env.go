package toollist

import (
	"fmt"
	"os"
	"strings"
	"unicode"
)

// The environment variables by which an operator turns tools off.
const (
	EnvDisabled = "PLANAPPLY_DISABLED_TOOLS"
	EnvReadOnly = "PLANAPPLY_READ_ONLY"
)

// ReadOnlyByEnv reads [EnvReadOnly], less any quotes that a file of settings left on it.
func ReadOnlyByEnv() (bool, error) {
	value := os.Getenv(EnvReadOnly)
	bare := strings.TrimFunc(value, func(r rune) bool {
		return unicode.IsSpace(r) || r == '`' || unicode.Is(unicode.Quotation_Mark, r)
	})
	switch strings.ToLower(bare) {
	case "1", "t", "true", "y", "yes", "on":
		return true, nil
	case "", "0", "f", "false", "n", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%s is %+.40q; it must be true or false", EnvReadOnly, value)
}
