package chat

import (
	"regexp"
	"strings"
)

// Most servers give an error no code, so its wording is all there is to go on. An error
// may also quote the prompt or the model's output, and those words must decide nothing.

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)` + strings.Join(patterns, "|"))
}

var (
	// relayed matches a proxy's error that holds a server's, and captures from the start of that one's message.
	relayed = regexp.MustCompile(`(?is)^(?:[^{'"]{0,160}(?:error code|status|exception|returned error)[^{'"]{0,40})?\{.{0,120}?['"]message['"]\s*:\s*['"](.*)`)
	// quotedField matches the name of a request's field in quotes, which is the server's own word.
	quotedField = regexp.MustCompile("['\"`](max_\\w*tokens|inputs?|messages|prompt)['\"`]")
	// quotation runs from the first opening quote to the last closing one, since servers do not escape those within.
	quotation = regexp.MustCompile("(?s)(?:^|\\W)b?(?:(?:'.*'|\".*\"|`.*`|“.*”)(?:\\W|$)|['\"`“].*)")
	// echo matches what opens output or input that is shown without quotes.
	echo = anyOf(`\b(raw|output|generation|generated|completion|content|text|input_value|last read|near|got)\s*[:=]`, `[{]`, `<[|/a-z]`)
)

// ownWords returns an error's message without what it quotes.
func ownWords(message string) string {
	if inner := relayed.FindStringSubmatch(message); inner != nil {
		message = inner[1]
	}
	message = quotedField.ReplaceAllString(message, "$1")
	message = quotation.ReplaceAllString(message, " ")
	if at := echo.FindStringIndex(message); at != nil {
		return message[:at[1]]
	}
	return message
}

// before returns the words that come before a pattern's first match, and whether it has one.
func before(pattern *regexp.Regexp, words string) (string, bool) {
	at := pattern.FindStringIndex(words)
	if at == nil {
		return words, false
	}
	return words[:at[0]], true
}

var (
	// badOutput matches the errors that blame the model's output, under any status.
	badOutput = anyOf(
		`tool_use_failed`, `error parsing tool call`, `failed to parse input at pos`, `failed to call a function`,
		`tool call validation failed`, `tokens remaining in message header`, `validation errors? for list\[function`,
	)
	// likelyBadOutput matches those that do so unless the status blames the request.
	likelyBadOutput = anyOf(
		`(pars|decod)(e|ing)\b[^.:]{0,30}(tool.?call|function.?call|output|response|completion|generation|answer)`,
		`(tool|function).?call[^.:]{0,30}(pars|malformed)`, `syntax error`, `json\.exception\.parse_error`,
	)

	// overflow matches the wordings that mean nothing else.
	overflow = anyOf(
		`exceed_context_size|context_(length|window)_exceeded|ContextWindowExceeded`, `max_tokens must be at least 1, got -`,
		`maximum (context|prompt|input|model|sequence) (length|size|window)`,
		`(prompt|input)( \(\d+ tokens\))? (is )?too (long|large to process)`,
		`(exceeds?|(longer|larger|greater) than) (the |this )?(model's |model )?(available |maximum |max )*(context|model length|allowed length|number of tokens)`,
	)
	// likelyOverflow matches those that speak of a prompt's size and of an excess. They count unless otherLimit matches.
	likelyOverflow = anyOf(
		`\b(prompt|input|conversation|context|messages?)( \w+){0,2} too (long|large|big)`,
		`(exceed|(longer|larger|greater|more) than|beyond|overflow|n[o']t fit)[^.]{0,60}(context|model.len|max.seq|token limit|n_ctx|(input|prompt).(length|token|limit))`,
		`(context.(length|window|limit)|token (limit|count)|(input|prompt|message|total|sequence).(length|tokens?))[^.]{0,60}(exceed|overflow|too l|(greater|longer) than|must be <)`,
		`(prompt|input)[^.]{0,40}exceed[^.]{0,40}(tokens|max(imum)? length)`, `context (size )?overflow`, `too many (\w+ )?tokens`,
		`reduce the length of (the|your) (messages|prompt|input)`, `range of input length`, `inputs (tokens \+|must have less than)`,
		`context length of only`, `(上下文|输入|prompt).{0,10}(超长|过长|超出|超过)`,
	)
	otherLimit = anyOf(
		`per (second|min|hour|day|month)|\bTP[MD]\b|rate.limit|quota|credit|balance`,
		`image|audio|\bfile\b|\bname\b|description|stop.seq|\bbytes\b|\b[KMG]i?B\b|^\W*(max_\w*tokens|output)[^+]*$`,
	)

	// promptLength matches the wordings that give the prompt's true length. vLLM's "at least K" does not.
	promptLength = anyOf(
		`(?:request|input|prompt) (?:length )?\((?:length )?(\d+)`, `(\d+) in the messages`, `(\d+) tokens from the input`, `(?:has|contains) (\d+) (?:input )?tokens`,
		`resulted in (\d+) tokens`, `too long: (\d+) tokens`, `token count (?:of |\()(\d+)`, `given: (\d+)`,
	)
	windowLength = anyOf(
		`(?:context (?:length|size|window)|(?:model|allowed|prompt) length|limit)(?: is only| is| of only| of|:)? \(?(\d+)\)?(?:$|[^\d +]| [^+])`,
		`> (\d+) maximum`, `tokens allowed \((\d+)\)`, `(\d+) maximum context length`, `must be <= (\d+)`, `current batch size: (\d+)`,
	)

	// templateFault matches a chat template's refusals, and requestFault the other failures
	// that the request caused, whatever status the engine gave them.
	templateFault = anyOf(
		`jinja|raise_exception|while executing \w+ at line|(chat|prompt|this|apply|render\w*) template|template ?(error|exception)|^\W*template:`,
		`reasoning.effort|roles must alternate|system (message|role)[^.]{0,20} (must|not supported)|roles are supported|no user query|tool call ids should`,
	)
	requestFault = anyOf(
		`badrequest|invalid_request|^\W*(\d+ )?validation ?error`,
		`(pars|compil|convert|build|invalid|unsupported|unrecognized)\w* (\w+ ){0,2}(grammar|schema)\b|\b(grammar|schema) (conversion|compilation|error)`,
		`json\.exception|failed to parse (messages|tools)|(input|content) is not supported|failed to load image`,
	)
)

// isOverflow reports whether a server's own words say that the prompt does not fit its model's window.
func isOverflow(words string) bool {
	return overflow.MatchString(words) || likelyOverflow.MatchString(words) && !otherLimit.MatchString(words)
}
