package approval

import "context"

// CallOptions carry what a transport knows about one call.
type CallOptions struct {
	// Summary, if given, must equal the plan's.
	Summary string
	// RetryKey tells a retry from a second attempt. Once a request has run,
	// the same key or none replays its result; another gets [ErrAlreadyApplied].
	RetryKey string
	// Task groups calls for the fatigue figures, such as by trace id.
	Task string
	// Client names the caller's program in events.
	Client string
	// ReviewURL is where the review page is mounted, if there is one. A prompt
	// that leaves something out points to the request's page there.
	ReviewURL string

	// Confirm shows a prompt to the caller's own user and returns the answer.
	// It is called at most once, apart from the form of CallerResolves, and
	// never where reviewers are required. To answer in a later call, keep the
	// prompt's token and return a zero Answer. An error leaves the request pending.
	Confirm func(ctx context.Context, p Prompt) (Answer, error)
	// Answer replies to the prompt of an earlier call. It is ignored unless it
	// has the unspent token of one of this request's prompts.
	Answer *Answer
	// WithoutForm says what to do when a person is needed and Confirm is nil.
	// The default is [Queue].
	WithoutForm Fallback
	// ClientPrompt vouches that the caller's client showed Summary to its user
	// and got a yes. That counts as the caller's confirmation, but never for a
	// reviewer or a typed phrase. Summary is then required.
	ClientPrompt bool
	// CallerResolves is for a server with no operator. If the caller's own
	// unknown request blocks the call, and its lease has ended, Confirm asks
	// whether to go on although it may have run. After a yes that request is
	// failed and keeps its charge, and a new one needs its own approval. Nobody
	// is asked where a quorum is required or [Options.CanReview] refuses the caller.
	CallerResolves bool

	// Continue is the [Error.Continue] token of a paused request.
	Continue string
	// NoPause is for a transport that cannot pass Continue back. A [Pause] then
	// fails the request at once, with nothing run and its budget given back.
	NoPause bool
}

// A Fallback is what happens when a call needs a person who cannot be shown a form.
type Fallback int

// The fallbacks. A call that requires reviewers is always queued.
const (
	// Queue leaves the request pending for a reviewer.
	Queue Fallback = iota + 1
	// Refuse returns [ErrCannotAsk]. It also says that there is no queue, so a
	// request whose three forms went unanswered gets more after ten minutes.
	Refuse
	// RunUnconfirmed runs the call with nobody asked, and audits it as
	// skipped. A call that requires a typed phrase is queued.
	RunUnconfirmed
)

// A Prompt is a question for the caller's own user.
type Prompt struct {
	// Token makes an [Answer] count, once, for this request. Keep it from the model.
	Token string `json:"token"`
	// Text is the whole question: bounded, escaped, with the summary on line one.
	Text string `json:"text"`
	// Choices are the decisions on offer, the refusing one first.
	Choices []Decision `json:"choices"`
	// Request has the facts, for drawing a prompt of your own. If it has a
	// Phrase, the answer must repeat it.
	Request Request `json:"request"`
}

// An Answer is the reply to a [Prompt].
type Answer struct {
	// Token is the prompt's. [CallOptions.Confirm] may leave it out if it
	// gives a decision.
	Token string `json:"token"`
	// Decision is one of the prompt's choices. Anything else, such as none
	// after a cancel, spends the token and leaves the request pending.
	Decision Decision `json:"decision,omitempty"`
	// Reason is the person's comment, which reaches the model.
	Reason string `json:"reason,omitempty"`
	// Phrase is what the person typed to confirm.
	Phrase string `json:"phrase,omitempty"`
}
