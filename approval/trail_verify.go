package approval

import (
	"context"
	"fmt"

	"github.com/planapply/planapply/approval/internal/auditlog"
)

// VerifyOptions configure [Gate.Verify].
type VerifyOptions struct {
	// Checkpoint is that of an earlier [Verification]. The trail must still
	// hold what it held then, less what was pruned.
	Checkpoint string
	// AcceptRewritten accepts the format 1 events that were erased after
	// Checkpoint, which are otherwise a problem. Set it only when their number
	// is the one that [Gate.Erase] reported. The checkpoint that comes back covers them.
	AcceptRewritten bool
}

// A Verification is what [Gate.Verify] found.
type Verification struct {
	// Events were checked, and Pruned were removed before them.
	Events int64 `json:"events"`
	Pruned int64 `json:"pruned"`
	// Erased is how many of Events have lost their text to [Gate.Erase].
	Erased int64 `json:"erased,omitempty"`
	// Rewritten counts the erased format 1 events, which are not among Events.
	// Their hashes covered their text, so nothing shows that what is left of
	// them is as it was before the erasure.
	Rewritten int64 `json:"rewritten,omitempty"`
	// Problems is empty if the trail is intact. It lists the first hundred.
	Problems []string `json:"problems"`
	// Checkpoint stands for the trail as it is now. The hashes have no key, so
	// only a checkpoint kept where the store's writers cannot reach shows that
	// nobody rewrote the trail and its hashes together.
	Checkpoint string `json:"checkpoint"`
}

// Verify checks the audit trail for edited, removed, inserted and reordered
// events, and for a chain that was cut short or removed, while servers go on
// writing. Findings are not errors. opts may be nil.
//
// A chain is a run of events in which each holds the SHA-256 hash of the one before
// it. Its head holds the hash of the last. A process keeps one chain for each write
// that it has in flight, so writers never wait for each other. Pruning retires a
// chain once its events are gone.
//
// An event's text enters its chain through a salted hash, and [Gate.Erase] removes
// the salt with the text, so no link changes. Verify accepts a missing text only
// where an [EventErased] names that event.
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
	problems := []string{}
	if found.RewrittenSince > 0 && !opts.AcceptRewritten {
		problems = append(problems, fmt.Sprintf("%d format 1 events were rewritten since the checkpoint, and cannot be checked against it: "+
			"accept them if an erasure of yours reported that number", found.RewrittenSince))
	}
	return Verification{
		Events:     found.Events,
		Pruned:     found.Pruned,
		Erased:     found.Erased,
		Rewritten:  found.Rewritten,
		Problems:   append(problems, found.Problems...),
		Checkpoint: found.Checkpoint.String(),
	}, nil
}
