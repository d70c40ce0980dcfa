package policy

import _ "embed"

//go:embed policy.schema.json
var jsonSchema string

const schemaURL = "https://raw.githubusercontent.com/planapply/planapply/main/approval/policy/policy.schema.json"

// Schema returns the JSON Schema of a policy file, for editors. It knows the
// keys and their types; only [Check] knows the expressions.
func Schema() []byte { return []byte(jsonSchema) }
