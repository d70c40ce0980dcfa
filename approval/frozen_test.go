package approval

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/internal/auditlog"
	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/sqlitestore"
	"github.com/planapply/planapply/approval/store"
)

// Package compat tests that the frozen stores still behave. This file tests that
// they leave out nothing which the engine can store. If one fails after you have
// added something, freeze a further store that holds it.

// frozenEntries returns the entries of every frozen SQLite file. The dump beside
// each was written by the same calls.
func frozenEntries(t *testing.T) (entries []store.Entry) {
	paths, err := filepath.Glob("../internal/enginetest/compat/testdata/*/sqlite.db")
	require.NoError(t, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		copied := filepath.Join(t.TempDir(), "copy.db")
		require.NoError(t, os.WriteFile(copied, data, 0o600))
		s, err := sqlitestore.Open(t.Context(), copied, nil)
		require.NoError(t, err)
		space := kv.Space{Store: s}
		for e, err := range space.Scan(t.Context(), kv.Under("s")) {
			require.NoError(t, err)
			entries = append(entries, e)
		}
		require.NoError(t, s.Close())
	}
	return entries
}

// keyPattern returns what matches the keys that a method of [kv.Keys] names. A
// part of the key that depends on the server or the arguments matches any.
func keyPattern(method reflect.Method) string {
	partsFor := func(text string) []string {
		args := []reflect.Value{reflect.ValueOf(kv.NewKeys(text))}
		for len(args) < method.Type.NumIn() {
			args = append(args, reflect.ValueOf(text))
		}
		return strings.Split(method.Func.Call(args)[0].String(), "/")
	}
	parts := partsFor("one")
	for i, other := range partsFor("another") {
		switch other {
		case "": // It is a prefix.
			parts[i] = ".+"
		case parts[i]:
		default:
			parts[i] = "[^/]*"
		}
	}
	return strings.Join(parts, "/")
}

func TestTheFrozenStoresHaveEveryKindOfKey(t *testing.T) {
	entries := frozenEntries(t)
	var patterns []string
	for method := range reflect.TypeFor[kv.Keys]().Methods() {
		patterns = append(patterns, keyPattern(method))
	}
	for _, group := range []string{groupClaimed, groupForms, groupOnce, groupRan, groupWaiting, guardSuffix} {
		patterns = append(patterns, "s/[^/]+/m/[^/]+/"+group+".*")
	}
	for _, pattern := range patterns {
		key := regexp.MustCompile("^" + pattern + "$")
		assert.True(t, slices.ContainsFunc(entries, func(e store.Entry) bool { return key.MatchString(e.Key) }), "no key is like %s", pattern)
	}
	known := regexp.MustCompile("^(" + strings.Join(patterns, "|") + ")$")
	for _, e := range entries {
		assert.True(t, known.MatchString(e.Key), "nothing names %s any more", e.Key)
	}
}

// fieldsSeen says of each stored field of a struct, as "type.Field", whether any value had it set.
type fieldsSeen map[string]bool

func (seen fieldsSeen) add(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		seen.add(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			seen.add(v.Index(i))
		}
	case reflect.Map:
		for _, member := range v.Seq2() {
			seen.add(member)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() || field.Anonymous {
				name := v.Type().Name() + "." + field.Name
				seen[name] = seen[name] || !value.IsZero()
				seen.add(value)
			}
		}
	}
}

// requireNothingLost checks that value, which was decoded from stored, has all of it.
func requireNothingLost(t *testing.T, stored []byte, value any) {
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	require.JSONEq(t, string(stored), string(encoded))
}

func TestTheFrozenStoresHaveEveryFieldAndKindOfEvent(t *testing.T) {
	seen := fieldsSeen{}
	var kinds []string
	var features []feature
	var linesUsed [bodyLines]bool
	for _, e := range frozenEntries(t) {
		parts := strings.Split(e.Key, "/")
		switch {
		case parts[0]+"/" == kv.ServersPrefix:
			var s settings
			require.NoError(t, kv.Decode(e, &s))
			requireNothingLost(t, e.Value, s)
			seen.add(reflect.ValueOf(s))
		case len(parts) == 4 && parts[2] == "r":
			var r record
			require.NoError(t, kv.Decode(e, &r))
			requireNothingLost(t, e.Value, r)
			seen.add(reflect.ValueOf(r))
			features = append(features, r.Features...)
		case len(parts) == 5 && parts[2] == "r" && parts[4] == "b":
			b := parseBody(e.Value, (&body{raw: e.Value}).digest())
			require.NotNil(t, b, e.Key)
			seen.add(reflect.ValueOf(b.notes))
			seen.add(reflect.ValueOf(b.revealed()))
			for i, line := range bytes.Split(e.Value, newline) {
				linesUsed[i] = linesUsed[i] || len(line) > 0
			}
		case parts[2] == "e":
			var event Event
			require.NoError(t, auditlog.Decode(e, &event))
			seen.add(reflect.ValueOf(event))
			kinds = append(kinds, string(event.Kind))
		case parts[2] == "g":
			var rule Rule
			require.NoError(t, kv.Decode(e, &rule))
			seen.add(reflect.ValueOf(rule))
		}
	}
	for field, set := range seen {
		assert.True(t, set, "nothing has %s", field)
	}
	for i, used := range linesUsed {
		assert.True(t, used, "no body has line %d", i)
	}
	assert.Subset(t, features, knownFeatures)
	for _, kind := range constantsOf(t, "event.go", "EventKind") {
		assert.True(t, slices.Contains(kinds, kind), "no event is of kind %s", kind)
	}
}

// Other packages store types that this one cannot name, so their source says which fields they have.
func TestTheFrozenStoresHaveEveryFieldOfOtherPackages(t *testing.T) {
	type object = map[string]any
	var sets, postings, pins, owners, envelopes []object
	for _, e := range frozenEntries(t) {
		line, _, _ := bytes.Cut(e.Value, newline)
		var value object
		if json.Unmarshal(line, &value) != nil {
			continue // It is an index, or a count.
		}
		parts := strings.Split(e.Key, "/")
		switch {
		case parts[0]+"/" == kv.ServersPrefix:
		case parts[2] == "read":
			sets = append(sets, value)
		case parts[2] == "pins":
			pins = append(pins, value)
		case parts[2] == "u":
			owners = append(owners, value)
		case parts[2] == "e":
			envelopes = append(envelopes, value)
		case len(parts) == 5 && parts[2] == "r" && parts[4] == "m":
			for _, ofOneApp := range value {
				postings = append(postings, ofOneApp.(object))
			}
		}
	}
	membersOf := func(values []object) []string {
		all := object{}
		for _, value := range values {
			maps.Copy(all, value)
		}
		return slices.Collect(maps.Keys(all))
	}
	assert.ElementsMatch(t, jsonNamesOf(t, "internal/origins/set.go", "header"), membersOf(sets))
	assert.ElementsMatch(t, jsonNamesOf(t, "slack/posting.go", "posting"), membersOf(postings))
	assert.ElementsMatch(t, jsonNamesOf(t, "../internal/pins/pins.go", "Pins"), membersOf(pins))
	assert.ElementsMatch(t, jsonNamesOf(t, "internal/budget/budget.go", "Owner"), membersOf(owners))
	assert.Subset(t, membersOf(envelopes), jsonNamesOf(t, "internal/auditlog/event.go", "envelope"))
	for _, kind := range constantsOf(t, "internal/origins/set.go", "kind") {
		assert.True(t, slices.ContainsFunc(sets, func(set object) bool { return set["kind"] == kind }), "no set is of kind %s", kind)
	}
}

// jsonNamesOf returns the names under which the fields of a struct are stored.
func jsonNamesOf(t *testing.T, path, typeName string) (names []string) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	require.NoError(t, err)
	for node := range ast.Preorder(file) {
		spec, ok := node.(*ast.TypeSpec)
		if !ok || spec.Name.Name != typeName {
			continue
		}
		for _, field := range spec.Type.(*ast.StructType).Fields.List {
			require.NotNil(t, field.Tag, "%s.%s needs a name in JSON", typeName, field.Names)
			tag := reflect.StructTag(strings.Trim(field.Tag.Value, "`"))
			name, _, _ := strings.Cut(tag.Get("json"), ",")
			names = append(names, name)
		}
	}
	require.NotEmpty(t, names, "%s has no struct %s", path, typeName)
	return names
}

// constantsOf returns the values of a file's constants of one string type.
func constantsOf(t *testing.T, path, typeName string) (values []string) {
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, match := range regexp.MustCompile(` `+typeName+` = "(\w+)"`).FindAllSubmatch(source, -1) {
		values = append(values, string(match[1]))
	}
	require.NotEmpty(t, values, "%s has no constant of type %s", path, typeName)
	return values
}
