package mend

import (
	"bytes"

	"launchpad/internal/dialect/span"
)

// These read the calls whose arguments are each in a tag, as plain text.

// readFunctionTag reads Qwen's <parameter=KEY> tags, or Llama's JSON, after "<function=".
func (p *markupParser) readFunctionTag() bool {
	name := p.word()
	t := p.tools.find(name)
	if !p.takeNext(">") || t == nil {
		return false
	}
	p.skipSpace()
	if p.peek() == '{' {
		return p.readJSONArguments("", name) && p.takeNext("</function>")
	}
	arguments := []byte("{")
	for p.takeNext("<parameter=") {
		key := p.word()
		if !p.takeNext(">") {
			return false
		}
		value, ok := p.parameterValue(t)
		if !ok {
			return false
		}
		arguments = t.appendTextArgument(arguments, key, withoutTagLines(value))
	}
	return (p.take("</function>") || p.sees("</tool_call>")) && p.add("", name, append(arguments, '}'))
}

// parameterValue reads up to the </parameter> after which the call goes on, since a value
// can hold that tag. Models forget it before the line of the next parameter, or of the call's end.
func (p *markupParser) parameterValue(t *tool) ([]byte, bool) {
	start := p.at
	for {
		if _, found := p.until("<"); !found {
			return nil, false
		}
		p.at--
		value := p.text[start:p.at]
		next := p.cursor
		switch {
		case next.take("</parameter>"):
			next.skipSpace()
			if next.sees("<parameter=") || next.sees("</function>") || next.sees("</tool_call>") {
				p.at = next.at
				return value, true
			}
		case next.sees("<function="):
			return nil, false // The first was no call, or this one is quoted within it. Neither is certain.
		case !bytes.HasSuffix(value, []byte("\n")):
		case next.take("<parameter="):
			if t.declares(next.word()) && next.sees(">") {
				return value, true
			}
		case p.isFinal && next.take("</function>"):
			next.skipSpace()
			if next.take("</tool_call>") && isBlank(next.rest()) {
				return value, true
			}
		}
		p.at++
	}
}

// withoutTagLines drops the line breaks that set a value apart from its tags, and no others.
func withoutTagLines(value []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimPrefix(value, []byte("\n")), []byte("\n"))
}

// readInvoke reads MiniMax's and DeepSeek's form, after `<invoke name="`. Each tag's name starts with prefix.
func (p *markupParser) readInvoke(prefix string) bool {
	name := p.word()
	t := p.tools.find(name)
	if !p.take(`">`) || t == nil {
		return false
	}
	arguments := []byte("{")
	for p.takeNext("<" + prefix + `parameter name="`) {
		key := p.word()
		if !p.take(`"`) {
			return false
		}
		isJSON := p.takeNext(`string="false"`)
		p.take(`string="true"`)
		if !p.take(">") {
			return false
		}
		value, ok := p.until("</" + prefix + "parameter>")
		if !ok {
			return false
		}
		if isJSON {
			arguments = append(appendKey(arguments, key), value...)
		} else {
			arguments = t.appendTextArgument(arguments, key, value)
		}
	}
	return p.take("</"+prefix+"invoke>") && p.add("", name, append(arguments, '}'))
}

// readArgumentPairs reads GLM's form, after the tool's name.
func (p *markupParser) readArgumentPairs(name string) bool {
	t := p.tools.find(name)
	if t == nil {
		return false
	}
	arguments := []byte("{")
	for p.takeNext("<arg_key>") {
		key := p.word()
		if !p.takeNext("</arg_key>") || !p.takeNext("<arg_value>") {
			return false
		}
		value, ok := p.until("</arg_value>")
		if !ok {
			return false
		}
		arguments = t.appendTextArgument(arguments, key, value)
	}
	return p.take("</tool_call>") && p.add("", name, append(arguments, '}'))
}

func appendKey(dst []byte, key string) []byte {
	return append(span.AppendText(span.AppendComma(dst), "", span.Escape(key)), ':')
}

// appendTextArgument appends a member whose value is a string, which mend then gives its declared type.
func (t *tool) appendTextArgument(dst []byte, key string, value []byte) []byte {
	dst = appendKey(dst, key)
	allowed := t.schema().property(key).kinds()
	if string(value) == "null" && allowed != anyKind && allowed.has(span.Null) {
		return append(dst, value...)
	}
	return span.AppendText(dst, "", span.EscapeBytes(value))
}
