package exactjson

import "encoding/json"

// Tree decodes data into maps, slices and scalars, with each number as a
// [json.Number]. The result is that of a [json.Decoder] with UseNumber, in a
// fifth of the memory for a long list: no slice is grown, and short numbers are
// shared. Its error is that of [Parse].
func Tree(data []byte) (any, error) {
	if !json.Valid(data) {
		return nil, syntaxError(data)
	}
	b := treeBuilder{Scanner: NewScanner(data)}
	counter := b.Scanner
	b.countElements(&counter)
	return b.value(), nil
}

// maxShared is the length of the longest number that is shared. There are only
// some two thousand such literals.
const maxShared = 3

type treeBuilder struct {
	Scanner
	lengths []int // of the arrays still to be built, in the order in which they open
	shared  map[string]any
}

func (b *treeBuilder) countElements(s *Scanner) {
	switch s.Peek() {
	case '[':
		array := len(b.lengths)
		b.lengths = append(b.lengths, 0)
		for s.SkipBracket(); s.Peek() != ']'; {
			b.lengths[array]++
			b.countElements(s)
		}
		s.SkipBracket()
	case '{':
		for s.SkipBracket(); s.Peek() != '}'; {
			s.SkipText()
			b.countElements(s)
		}
		s.SkipBracket()
	default:
		s.skipValue()
	}
}

func (b *treeBuilder) value() any {
	switch b.Peek() {
	case '[':
		array := make([]any, b.lengths[0])
		b.lengths = b.lengths[1:]
		b.SkipBracket()
		for i := range array {
			array[i] = b.value()
		}
		b.Peek()
		b.SkipBracket()
		return array
	case '{':
		object := map[string]any{}
		for b.SkipBracket(); b.Peek() != '}'; {
			key := b.Text()
			object[key] = b.value()
		}
		b.SkipBracket()
		return object
	case '"':
		return b.Text()
	case 'n':
		b.Literal()
		return nil
	case 't', 'f':
		return string(b.Literal()) == "true"
	}
	return b.number(b.Literal())
}

func (b *treeBuilder) number(literal []byte) any {
	const worthSharing = 4 << 10 // bytes of JSON
	if len(literal) > maxShared || len(b.src) < worthSharing {
		return json.Number(literal)
	}
	if b.shared == nil {
		b.shared = map[string]any{}
	}
	number, ok := b.shared[string(literal)]
	if !ok {
		number = json.Number(literal)
		b.shared[string(literal)] = number
	}
	return number
}
