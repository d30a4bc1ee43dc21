package strictjson

import (
	"bytes"
	"unicode/utf8"
)

// Data holds a payload that came without a body around it to the limits of one that came in a body. text is valid
// JSON, and the result is a slice of it.
func Data(text []byte) ([]byte, error) {
	switch {
	case !utf8.Valid(text):
		return nil, invalid("data", "data is not valid UTF-8: save or send it as UTF-8")
	case tooDeep(text):
		return nil, nestingError("data")
	}
	return bytes.Trim(text, " \t\r\n"), nil
}
