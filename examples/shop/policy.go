package main

import (
	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/policy"
)

// followPolicy hands the limits on refunds to a policy file. The refund then does
// without its hook, since a file can make a hook stricter but never more lenient.
func (s *shop) followPolicy(path string, opts *approval.Options) error {
	file, err := policy.Open(path, nil)
	if err != nil {
		return err
	}
	opts.Policy = file
	s.limitsInFile = true
	return nil
}
