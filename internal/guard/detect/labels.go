package detect

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"slices"
	"sync"
)

// A label is what stands before a secret that gitleaks' rules miss, such as a password that someone chose.
type label struct {
	kind string
	// markers are where to look. form must match from there, and its last group that matches is the secret.
	markers  []string
	form     *regexp.Regexp
	isSecret func(value, match []byte) bool
}

// assignment matches what stands between a name and its value, such as " = " or a closing quote and a colon.
const assignment = `\\?["']?[ \t]*(?::=|=>|[:=])[ \t]*`

// assigned follows a name, and matches its value in quotes or bare.
const assigned = assignment + `(?:\\?"([^"\s\\]{8,})\\?"|'([^'\s]{8,})'|([^\s"'\x60\\;,]{8,})(?:[\s;,"'\x60]|\\[nr]|$))`

// assignedWhole is like assigned, but a bare value takes the rest of its line, commas and semicolons too.
const assignedWhole = assignment + `(?:\\?"([^"\s\\]{12,})\\?"|'([^'\s]{12,})'|([^\s"'\x60\\]{12,})(?:[ \t]*(?:[\r\n]|$)|[ \t]+#|\\[nr]))`

// The markers of words lack the first letter, which may be in either case.
var labels = sync.OnceValue(func() []label {
	const passwordName = `^(?i:[_p]*ass(?:word|wd|phrase)?|_pwd)`
	const secretName = `^(?i:ecret(?:_?access)?(?:_?key)?(?:_base)?|_?token|_key|pi_?key)`
	passwordMarkers := []string{"assw", "assphrase", "_pass", "ASSW", "ASSPHRASE", "_PASS", "_PWD"}
	secretMarkers := []string{"ecret", "ECRET", "TOKEN", "_KEY", "_token", "Token", "pi_key", "piKey"}
	return []label{
		{LaunchpadKey, []string{"lp_", "lpadmin_"}, regexp.MustCompile(`^(lp(?:admin)?_[a-z2-7]{26})\b`), isVaried},
		{PrivateKey, []string{"LS0tLS1CRUdJTi"}, regexp.MustCompile(`^([A-Za-z0-9+/]{100,}={0,2})`), isEncodedKey},
		{URLPassword, []string{"://"}, regexp.MustCompile(`^://[^\s:/@"']*:([^\s/"']{6,})@[\w\[]`), isPassword},
		{Authorization, []string{"earer ", "asic "}, regexp.MustCompile(`^\w+ ([\w.~+/-]{15,}[\w~+/-]={0,2})`), isGenerated},
		{Password, []string{" -u ", " --user "}, regexp.MustCompile(`^ \S+ ["']?[\w.@-]+:([^\s"']{8,})`), isPassword},
		{Password, passwordMarkers, regexp.MustCompile(passwordName + assigned), isAssignedPassword},
		{Password, passwordMarkers, regexp.MustCompile(passwordName + assignedWhole), isScrambled},
		{NamedSecret, secretMarkers, regexp.MustCompile(secretName + assigned), isAssignedToken},
		// Of these names, only a secret is taken to have any symbol in it, as Django's SECRET_KEY does.
		{NamedSecret, []string{"ecret", "ECRET"}, regexp.MustCompile(secretName + assignedWhole), isScrambled},
	}
})

var labelMarkers = sync.OnceValue(func() *markerSet {
	var markers []string
	for _, l := range labels() {
		markers = append(markers, l.markers...)
	}
	// Labels share markers, and each must be listed once.
	slices.Sort(markers)
	return newMarkerSet(slices.Compact(markers))
})

func labelledSecrets(found []Match, text []byte) []Match {
	offsets := labelMarkers().find(text)
	if len(offsets) == 0 {
		return found
	}
	for _, l := range labels() {
		for _, marker := range l.markers {
			found = l.find(found, text, offsets[marker])
		}
	}
	return found
}

// find tries the form at each offset of one marker.
func (l *label) find(found []Match, text []byte, offsets []int) []Match {
	const usualLine = 256
	var searched, valueEnd int
	for _, at := range offsets {
		if at < searched {
			continue
		}
		// Matching costs in proportion to the text that it is given, even if it fails at once.
		// So it is given a line's worth, and then only the rest of the value that this would cut.
		valueEnd = endOfValue(text, max(valueEnd, at+usualLine))
		rest := text[at:min(valueEnd+1, at+longestToken, len(text))]
		match := l.form.FindSubmatchIndex(rest)
		for group := 2; group < len(match); group += 2 {
			start, end := match[group], match[group+1]
			if start >= 0 && l.isSecret(rest[start:end], rest[:start]) {
				found = append(found, Match{l.kind, at + start, at + end})
			}
			searched = max(searched, at+end)
		}
	}
	return found
}

// endOfValue returns the offset of the first space or quote from an offset on, or else the text's length.
func endOfValue(text []byte, from int) int {
	from = min(from, len(text))
	if i := bytes.IndexAny(text[from:], " \t\r\n\"'"); i >= 0 {
		return from + i
	}
	return len(text)
}

func isEncodedKey(value, _ []byte) bool {
	header, _ := base64.StdEncoding.AppendDecode(nil, value[:64]) // The form has only base64.
	return bytes.Contains(header, []byte("PRIVATE KEY"))
}

var (
	// standIns are parts of what people write in the place of a secret.
	standIns = []string{"example", "change", "your", "xxxx", "***", "...", "dummy", "fake", "placeholder", "redacted", "abcdef", "123456", "://"}
	// substitutions are parts of code that fetches a secret.
	substitutions = []string{"${", "$(", "{{", "%(", "%s"}
)

// containsAny reports whether one of the parts is in a text.
func containsAny(text []byte, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return bytes.Contains(text, []byte(part)) })
}

func isStandIn(value []byte) bool {
	lowered := appendLower(nil, value)
	isReference := bytes.ContainsAny(value[:1], "$%<{[(.~") || value[0] == '/' && count(value, upper) < len(value)/5
	return isReference || containsAny(lowered, standIns) || containsAny(lowered, substitutions)
}

// leastEntropy is in bits for each byte. A generated token of 16 bytes nearly always has more.
const leastEntropy = 3.0

// isGenerated reports whether a value is too varied to be words.
func isGenerated(value, _ []byte) bool {
	isMixed := count(value, lower) > 0 && count(value, upper) >= len(value)/5 || count(value, digit) > 0
	return isMixed && entropy(value) > leastEntropy && !readsAsWords(value) && !isStandIn(value)
}

// isPassword wants more than a plain word, such as "postgres", which would be replaced throughout the prompt.
func isPassword(value, _ []byte) bool {
	isMixed := count(value, digit) > 0 || bytes.ContainsAny(value, "!@#%^&*")
	return count(value, letter) > 0 && (isMixed || isGenerated(value, nil)) && !isStandIn(value)
}

var (
	// call matches a bare value that is a call or an index, whole or as far as its first argument.
	call = compileLater(`^[&*]*[\w.:]*[(\[{<](?:.*[)\]}>]\W*|[A-Za-z_.(\[]*\d{0,2})$`)
	// expression matches other bare values that are code, and variable those that may be.
	expression = compileLater(`^0x[[:xdigit:]]{1,16}$|^[&*]*[A-Za-z_]\w*(?:(?:\.|::|->)[A-Za-z_]\w*)+\W*$`)
	variable   = compileLater(`^[&*]*[A-Za-z_]+\d{0,2}[)\]}]*$`)
)

// isLiteral reports whether what is assigned is the value itself: in quotes, in an environment file, or unlike any code.
func isLiteral(value, before []byte) bool {
	if isQuoted := bytes.ContainsAny(before[len(before)-1:], `"'`); isQuoted {
		return true
	}
	if expression().Match(value) {
		return false
	}
	if isEnvironment(before) {
		return !call().Match(value) // A generated password can have a bracket too.
	}
	return !bytes.ContainsAny(value, "([{<") && !variable().Match(value)
}

func isEnvironment(before []byte) bool {
	return count(before, lower) == 0 && !bytes.Contains(before, []byte(" ="))
}

func isAssignedPassword(value, before []byte) bool {
	const shortestPhrase = 16
	isPhrase := isEnvironment(before) && len(value) >= shortestPhrase && count(value, lower) > 0 && !bytes.Contains(value, []byte("_"))
	return (isPassword(value, nil) || isPhrase && !isStandIn(value)) && isLiteral(value, before)
}

func isAssignedToken(value, before []byte) bool {
	const shortest = 16
	isChosen := bytes.HasPrefix(before, []byte("ECRET")) && isPassword(value, nil)
	return (isChosen || len(value) >= shortest && isGenerated(value, nil)) && isLiteral(value, before)
}

func isVaried(value, _ []byte) bool { return entropy(value) > leastEntropy }
