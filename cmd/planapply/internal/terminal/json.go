package terminal

import (
	"bytes"
	"encoding/json"
	"io"
	"iter"

	"github.com/planapply/planapply/internal/safetext"
)

const jsonIndent = "  "

// JSON prints v as indented JSON.
func (p *Printer) JSON(v any) error { return p.printJSON(v, jsonIndent) }

// JSONLine prints v as JSON on one line.
func (p *Printer) JSONLine(v any) error { return p.printJSON(v, "") }

func (p *Printer) printJSON(v any, indent string) error {
	text, err := encodeJSON(v, "", indent)
	if err != nil {
		return err
	}
	_, err = io.WriteString(p, text+"\n")
	return err
}

// JSONArray prints values as [Printer.JSON] prints a slice, holding one at a time.
// After an error the array stays open, so that no reader takes a part for the whole.
func JSONArray[T any](p *Printer, values iter.Seq2[T, error]) error {
	before := "[\n"
	end := "[]\n"
	for value, err := range values {
		if err != nil {
			return err
		}
		text, err := encodeJSON(value, jsonIndent, jsonIndent)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(p, before+jsonIndent+text); err != nil {
			return err
		}
		before = ",\n"
		end = "\n]\n"
	}
	_, err := io.WriteString(p, end)
	return err
}

// encodeJSON returns JSON that is harmless on a terminal, with no final newline.
func encodeJSON(v any, prefix, indent string) (string, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	enc.SetIndent(prefix, indent)
	if err := enc.Encode(v); err != nil {
		return "", err
	}
	return string(safetext.JSON(bytes.TrimSuffix(buf.Bytes(), []byte("\n")))), nil
}
