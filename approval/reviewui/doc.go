// Package reviewui serves the page on which people approve and reject requests,
// and a JSON API for the same reads and decisions. Mount the handler that [New]
// returns under any prefix, with a function that says who is signed in:
//
//	mux.Handle("/review/", reviewui.New(gate, authenticate, &reviewui.Options{
//		Hosts: []string{"tools.example.com"},
//	}))
//
// The API is under api/v1/, and is described at
// https://github.com/planapply/planapply/blob/main/docs/review-page.md.
// Routes, JSON fields and error codes stay compatible. The HTML may change.
//
// # Pages
//
// The pages load nothing from anywhere else, and work with scripts off. Below the
// prefix they are:
//
//	/                      the inbox: what waits, oldest first, counted up to 1,000
//	/several               one decision on several requests
//	/requests/ID           one request, and what the visitor may do with it
//	/requests/ID/plan      every value of its plan, preview and arguments, with a search
//	/requests/ID/plan.txt  its plan and arguments, whole and exact
//	/unknown               requests that started, and whose outcome nobody knows
//	/history               all requests, by words, status, action, caller and date
//	/rules                 standing rules
//	/figures               budget use, and how often and how quickly people decide
//
// A request's page shows up to 150 values, and 1,000 characters of a text. Of
// anything longer it shows the start and the end, and links to the whole. A
// budget is charged only when a request runs, so the page also says how much of
// it is promised to approved ones. After a decision the next request's buttons
// appear 0.6 seconds late, so that a double tap cannot decide it. A form that is
// sent twice counts once.
//
// An open inbox asks for changes every 3 seconds, and moves nothing while the
// pointer, the focus or a tick is in the list. A search reads as far as one
// [approval.Page] does. If a period has more than 5,000 events, its figures come
// from the tenant's latest 1,000 requests until the visitor asks for all. A rule
// is marked if it could cover none of the latest 200 requests.
//
// # What it refuses
//
// A post from another origin is refused, by [http.CrossOriginProtection], and no
// GET changes anything. A Content-Security-Policy forbids framing, and any script
// or style but the page's own. [Options.Hosts] stops DNS rebinding.
//
// Each decision must give the digest of the plan that was read. Another tenant's
// request, or one that CanReview hides, reads as absent. Markup, direction marks
// and invisible characters are shown as text.
package reviewui
