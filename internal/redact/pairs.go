package redact

import (
	"slices"
	"strings"

	"github.com/planapply/planapply/internal/exactjson"
)

// This file finds a secret whose name stands beside it, and is not its key.

// nameKeys hold the name in an object such as {"name": "DB_PASSWORD", "value": "…"}.
var nameKeys = wordSet(`name key header variable var field param parameter setting property
	parameterkey parametername optionname`)

// A namedPair looks through an object for such a name, once at most.
type namedPair struct {
	object exactjson.Scanner // At the object's start.
	looked bool
	secret bool
}

// hidesValueAt reports whether the object's member of this key is a secret's value.
func (p *namedPair) hidesValueAt(key string) bool {
	isValue := slices.ContainsFunc([]string{"value", "values", "val", "parametervalue"}, func(name string) bool {
		return strings.EqualFold(name, key)
	})
	if !isValue {
		return false
	}
	if !p.looked {
		p.looked = true
		p.secret = namesSecret(p.object)
	}
	return p.secret
}

func namesSecret(object exactjson.Scanner) bool {
	for object.SkipBracket(); object.Peek() != '}'; {
		isName := nameKeys[strings.ToLower(object.Text())]
		if !isName || object.Peek() != '"' {
			object.Value()
		} else if secretKey(object.Text()) {
			return true
		}
	}
	return false
}

// announcesSecret reports whether an element of a list, at index, says that the
// next one is secret: as a flag does in ["--password", "…"], or a header's name
// in ["Authorization", "…"]. rest is at the next element.
func announcesSecret(element []byte, index int, rest exactjson.Scanner) bool {
	if len(element) < len(`"pw"`) || len(element) > maxName || element[0] != '"' || rest.Peek() != '"' {
		return false
	}
	isFlag := element[1] == '-'
	if !isFlag && index > 0 {
		return false
	}
	name := string(element[1 : len(element)-1])
	if nameEnding(name) != name || !secretKey(name) {
		return false
	}
	next := rest.Text()
	if isFlag {
		return !strings.HasPrefix(next, "-")
	}
	// A list of two names, such as of columns to drop, looks the same. So only a
	// header counts, which has a hyphen or is one of these.
	isHeader := strings.Contains(name, "-") && name != strings.ToLower(name) || strings.HasPrefix(name, "x-") ||
		strings.EqualFold(name, "authorization") || strings.EqualFold(name, "cookie")
	return isHeader && rest.Peek() == ']'
}
