package detect

var (
	// plainCall matches a whole call, index or literal that has no symbols but those of names and arguments.
	plainCall = compileLater(`^[A-Za-z_][\w.]*[(\[{][\w.,()\[\]{}]*[)\]}][,;]?$`)
	// nextField matches the start of another setting on the same line, as in a connection string.
	nextField = compileLater(`[;,][A-Z]?[a-z_]{3}\w*[=:]`)
)

// isScrambled reports whether a value is random characters, such as a password manager makes, whatever symbols are among them.
func isScrambled(value, _ []byte) bool {
	lowered := appendLower(nil, value)
	if containsAny(lowered, standIns) || plainCall().Match(value) || nextField().Match(value) {
		return false
	}
	isMixed := count(value, lower) > 0 && count(value, upper|digit) > 0
	return isMixed && changesClassOften(value) && entropy(value) > leastEntropy
}

// changesClassOften reports whether a value changes between lower case, upper case, digits and symbols
// at about half of its characters or more. Words and code change at far fewer.
func changesClassOften(value []byte) bool {
	runs := 1
	for i := 1; i < len(value); i++ {
		if classOf[value[i]] != classOf[value[i-1]] {
			runs++
		}
	}
	return 2*runs >= len(value)
}
