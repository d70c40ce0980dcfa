package model

import "github.com/planapply/planapply/approval"

// This file says when a person should be asked, and what their answer does.

func (s *step) affords(r *request) bool { return s.used(s.now)[r.caller]+r.cents <= budgetLimit }

// rejections counts the recent ones, of requests with r's arguments or of those
// with its effect, whichever are more.
func (s *step) rejections(r *request) int {
	recent := func(old *request) bool { return old.saidNo && old.state != pruned && s.now < old.finished+nagWindow }
	return max(
		s.count(func(old *request) bool { return recent(old) && old.identity == r.identity }),
		s.count(func(old *request) bool { return recent(old) && old.sameIntent(r) }))
}

func (s *step) ask(r *request, sameAs number) approval.Code {
	switch {
	case s.rejections(r) >= 2:
		return approval.ErrRejected
	case !s.affords(r):
		return approval.ErrOverBudget
	}
	r.state = approval.StatePending
	r.present(s.now)
	show := s.form != "" && !s.formUsed && !r.needsQuorum && r.formCount < formLimit
	if show && r.formCount+s.formsOfTwins(r) >= formLimit {
		s.meet(metFormsOfTwins, true)
		show = false
	}
	if show {
		r.forms[r.formCount] = form{shown: s.now, names: sameAs}
		r.formCount++
	}
	r = s.save(r)
	switch {
	case r == nil:
		return approval.ErrOverBudget
	case !show:
		return approval.ErrPending
	}
	s.say(formOf(r.number, sameAs))
	if s.form == "later" {
		r.heldForm = r.formCount
		return approval.ErrPending
	}
	return s.answered(r, &r.forms[r.formCount-1], s.form)
}

func (s *step) answered(r *request, f *form, decision string) approval.Code {
	s.formUsed = true
	s.answer = ""
	switch {
	case r.withdrawn:
		s.meet(metNoAfterWithdrawal, true)
		r.saidNo = true
		s.stop()
		return approval.ErrRejected
	case decision == "reject":
		r.saidNo = true
		s.finish(r, approval.StateRejected)
		return approval.ErrRejected
	case decision == "approve" && !r.needsQuorum && (r.repeats == none || r.repeats == f.names):
		f.approved = true
		r.votes[itsCaller] = vote{cast: true, inForm: true, names: f.names}
		r.state = approval.StateApproved
	}
	s.stop()
	if r.state == approval.StatePending {
		return approval.ErrPending
	}
	return s.apply(r)
}
