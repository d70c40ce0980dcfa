package identifier

import (
	"slices"
	"strconv"
	"strings"

	// It is the decoder that go-sdk links. Its tokenizer is several times as
	// fast as that of the standard library, and does not recurse.
	"github.com/segmentio/encoding/json"
)

// A Field is a piece of text in a JSON value.
type Field struct {
	Text string
	// Name is that of the member whose value it is, if it is one.
	Name string
	// IsName marks a member's name, which is text that a model reads or writes too.
	IsName bool
	// IsTime marks a number that is most likely a Unix time.
	IsTime bool
}

// Fields yields the strings, long numbers and names in data, at any depth, but
// for the values of the members that except names. It reports whether data is
// JSON. If not, it may have yielded the fields before the fault.
func Fields(data string, except []string, yield func(Field)) bool {
	tokens := json.NewTokenizer([]byte(data))
	open := 0         // Brackets.
	skipBelow := 0    // While positive, the depth of the object whose member is left out.
	finished := false // The one value at the top has ended.
	name := ""        // Of the member whose value comes next.
	for tokens.Next() {
		if finished {
			return false
		}
		switch tokens.Delim {
		case '{', '[':
			open++
			name = ""
		case '}', ']':
			open--
		case ',':
			name = ""
		}
		finished = open == 0
		if open < skipBelow || open == skipBelow && tokens.Delim == ',' {
			skipBelow = 0
		}
		switch {
		case skipBelow > 0:
		case tokens.Value.String():
			field := Field{Text: stringAt(tokens, data), Name: name, IsName: tokens.IsKey}
			if field.IsName {
				name = field.Text
			}
			if field.IsName && slices.Contains(except, field.Text) {
				skipBelow = open
			}
			yield(field)
		case tokens.Value.Number() && len(tokens.Value) >= minDigits:
			yield(numberField(name, string(tokens.Value)))
		}
	}
	return finished && tokens.Err == nil
}

// stringAt returns the string that tokens are at. One with no escapes is a
// slice of data, which spares a copy of each field.
func stringAt(tokens *json.Tokenizer, data string) string {
	if tokens.Kind() != json.Unescaped {
		return string(tokens.String())
	}
	end := len(data) - tokens.Remaining()
	return data[end-len(tokens.Value)+len(`"`) : end-len(`"`)]
}

// numberField returns a JSON number, which is the value of the member name if that is not empty.
func numberField(name, number string) Field {
	// Some ids are negative, such as those of group chats.
	field := Field{Text: strings.TrimPrefix(strings.TrimSuffix(number, ".0"), "-"), Name: name}
	field.IsTime = isUnixTime(field.Text) && !field.isAccount()
	return field
}

// isAmount reports whether f is a number that is named as a sum or a size.
func (f Field) isAmount() bool {
	isNumber := skip(f.Text, 0, digit) == len(f.Text)
	return isNumber && f.nameEndsIn("amount", "cents", "total", "price", "balance", "quantity", "size", "bytes")
}

// isAccount reports whether f is named as an account, a phone, an id or a recipient.
func (f Field) isAccount() bool {
	return f.nameEndsIn("account", "number", "phone", "mobile", "msisdn", "id") || strings.EqualFold(f.Name, "to")
}

// isCommand reports whether f is named as something for a shell to run.
func (f Field) isCommand() bool { return f.nameEndsIn("command", "cmd") }

func (f Field) nameEndsIn(endings ...string) bool {
	name := strings.ToLower(f.Name)
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// isUnixTime reports whether a number is a time of these decades, in seconds or milliseconds.
func isUnixTime(number string) bool {
	const year2017, year2036 = 1_500_000_000, 2_100_000_000
	n, _ := strconv.ParseInt(number, 10, 64) // No other number is one.
	return year2017 <= n && n <= year2036 || year2017 <= n/1000 && n/1000 <= year2036
}
