package policy

import (
	"slices"
	"sync"

	"github.com/planapply/planapply/approval/policy/internal/expr"
	"github.com/planapply/planapply/internal/policyfile"
)

// A typedEntry is an entry compiled for one tool's schemas.
type typedEntry struct {
	entry    *entry
	scope    *expr.Scope
	programs map[*expression]*expr.Program
	// problems has one item for each expression that does not fit the schemas.
	// Any of them makes err, which refuses every call: a rule that is left out
	// might be the one that denies.
	problems []Problem
	err      error
}

type schemaPair struct {
	args string
	plan string
}

// A typedCache holds an entry's compiled forms. Servers that are built for
// each request give the same schemas again and again.
type typedCache struct {
	mu       sync.RWMutex
	bySchema map[schemaPair]*typedEntry
}

// maxTypedForms bounds the cache against an upstream whose schemas keep changing.
const maxTypedForms = 1024

func (e *entry) typedFor(argsSchema, planSchema []byte) *typedEntry {
	cache := &e.typed
	cache.mu.RLock()
	t := cache.bySchema[schemaPair{args: string(argsSchema), plan: string(planSchema)}]
	cache.mu.RUnlock()
	if t != nil {
		return t
	}
	t = e.compile(argsSchema, planSchema)
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.bySchema == nil || len(cache.bySchema) >= maxTypedForms {
		cache.bySchema = map[schemaPair]*typedEntry{}
	}
	cache.bySchema[schemaPair{args: string(argsSchema), plan: string(planSchema)}] = t
	return t
}

func (e *entry) compile(argsSchema, planSchema []byte) *typedEntry {
	t := &typedEntry{entry: e, programs: map[*expression]*expr.Program{}}
	t.scope, t.err = expr.NewScope(argsSchema, planSchema, e.sharedOptionalFields())
	if t.err != nil {
		return t
	}
	for _, x := range e.expressions {
		program, mistake := t.scope.Compile(x.source, x.want, x.variables)
		if mistake != nil {
			t.problems = append(t.problems, e.problemIn(x, Mistyped, mistake))
			continue
		}
		t.programs[x] = program
	}
	t.err = joinProblems(t.problems)
	return t
}

// sharedOptionalFields returns the fields that only some of the entry's tools
// need have: those that it tests with has(), if it can match several tools.
// For one tool, has() of a field that is not in the schema can only be a slip.
func (e *entry) sharedOptionalFields() []expr.Field {
	if len(e.match) == 1 && !slices.ContainsFunc(e.plain.Match, policyfile.IsGlob) {
		return nil
	}
	var fields []expr.Field
	for _, x := range e.expressions {
		fields = append(fields, x.untyped.TestedFields()...)
	}
	return fields
}

func (e *entry) problemIn(x *expression, kind ProblemKind, mistake *expr.Mistake) Problem {
	return newProblem(e.fileName, x.written.PositionIn(mistake.Line, mistake.Column), kind, x.label+": "+mistake.Message)
}
