package ticket

import (
	"crypto/hkdf"
	"crypto/sha256"

	"github.com/planapply/planapply/internal/ringsecrets"
)

func init() {
	ringsecrets.Of = func(ring any, use string) ([][]byte, error) {
		var secrets [][]byte
		for _, k := range ring.(*Ring).keys {
			secret, err := hkdf.Key(sha256.New, []byte(k.Secret()), nil, "planapply secret for "+use, sha256.Size)
			if err != nil {
				return nil, err
			}
			secrets = append(secrets, secret)
		}
		return secrets, nil
	}
}
