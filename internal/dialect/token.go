package dialect

import "strconv"

// IsTokenID reports whether text is a token id that every engine reads alike:
// plain digits, within 31 bits. It may still lie outside a model's vocabulary.
func IsTokenID(text []byte) bool {
	const longest = len("2147483647")
	if len(text) > longest {
		return false
	}
	_, err := strconv.ParseUint(string(text), 10, 31)
	return err == nil
}
