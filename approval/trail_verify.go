package approval

import (
	"context"

	"github.com/planapply/planapply/approval/internal/auditlog"
)

// VerifyOptions configure [Gate.Verify].
type VerifyOptions struct {
	// Checkpoint is that of an earlier [Verification]. The trail must still
	// hold what it held then, less what was pruned.
	Checkpoint string
}

// A Verification is what [Gate.Verify] found.
type Verification struct {
	// Events were checked, and Pruned were removed before them.
	Events int64 `json:"events"`
	Pruned int64 `json:"pruned"`
	// Problems is empty if the trail is intact. It lists the first hundred.
	Problems []string `json:"problems"`
	// Checkpoint stands for the trail as it is now. The hashes have no key, so
	// only a checkpoint kept where the store's writers cannot reach shows that
	// nobody rewrote the trail and its hashes together.
	Checkpoint string `json:"checkpoint"`
}

// Verify checks the audit trail for edited, removed, inserted and reordered
// events, while servers go on writing. Findings are not errors. opts may be nil.
func (g *Gate) Verify(ctx context.Context, opts *VerifyOptions) (Verification, error) {
	if opts == nil {
		opts = &VerifyOptions{}
	}
	earlier, err := auditlog.ParseCheckpoint(opts.Checkpoint)
	if err != nil {
		return Verification{}, newReviewError(ErrInvalidArguments, "%v", err)
	}
	found, err := g.trail.log.Verify(ctx, earlier)
	if err != nil {
		return Verification{}, g.report.toReaderError(ctx, err)
	}
	return Verification{
		Events:     found.Events,
		Pruned:     found.Pruned,
		Problems:   append([]string{}, found.Problems...),
		Checkpoint: found.Checkpoint.String(),
	}, nil
}
