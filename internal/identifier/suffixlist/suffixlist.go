// Package suffixlist gives package identifier the public suffix list. Import it
// for that effect wherever results are recorded. It stands apart because the
// list's package links net/http, which the engine must not.
package suffixlist

import (
	"golang.org/x/net/publicsuffix"

	"github.com/planapply/planapply/internal/identifier"
)

func init() { identifier.PublicSuffix = publicsuffix.PublicSuffix }
