package chat

import (
	"bytes"
	"regexp"
	"slices"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

var (
	// foreignFields belong to engines and other providers, and OpenAI refuses them.
	foreignFields = regexp.MustCompile(`^(top_[ka]|min_p|min_keep|typical_p|tfs_z|top_n_sigma|rep(eat|etition)_.*|mirostat.*|(dry|xtc|dynatemp|guided)_.*|samplers|` +
		`grammar.*|structured_outputs|regex|ebnf|.*_special_tokens|stop_token_ids|(add_generation|continue_final)_.*|include_(stop_.*|reasoning)|` +
		`(enable_)?think.*|reasoning(_.*)?|separate_reasoning|cache_control|extra_content)$`)
	// billedApart are the fields whose cost the token counts and the output cap do not bound.
	billedApart = set("web_search_options prediction audio plugins search_parameters enable_search")
	// otherModels are the fields with which a reseller serves a model that was not asked for.
	otherModels = set("models route fallbacks preset")
)

// unsigned is what Gemini takes in place of a signature, for a call that another model made.
const unsigned = "skip_thought_signature_validator"

// Adapt returns a copy of req that holds only what a provider takes, and says
// what became of the rest. thinking is as in dialect.Sending.
func (server Server) Adapt(req *dialect.Request, thinking string) (*dialect.Request, dialect.Fit) {
	c := req.ForProvider()
	fit := dialect.Fit{Notices: req.Notices, Class: req.Class, Repairs: c.Repairs}
	drop := func(name string, field *[]byte) {
		if *field != nil {
			fit.Notice("%s dropped: this model does not take it", name)
		}
		*field = nil
	}
	drop("top_k", &c.TopK)
	c.Effort = server.effort(req, thinking)
	if server.API == OpenAI && gptOf(server.Model).reasons {
		drop("stop", &c.Stop)
		if c.Effort != "none" {
			drop("temperature", &c.Temperature)
			drop("top_p", &c.TopP)
		}
	}
	if c.Prefill {
		c.Prefill = false
		fit.Notice("prefill dropped: the model answers the last message rather than continuing it")
	}
	c.ChatFields = server.fields(req, &fit)
	c.Stop = server.stops(c.Stop, &fit)
	if c.FitSchemas(server.API.schemaRules()) {
		fit.Repairs.Add(repair.Schema)
	}
	if server.API != Compatible {
		c.RenameCalls()
	}
	for i := range c.Messages {
		server.adaptMessage(&c.Messages[i], req.Dialect == Codec{}.Name())
		if server.API != OpenAI && mendBlankText(&c.Messages[i]) {
			fit.Repairs.Add(repair.BlankText)
		}
	}
	return c, fit
}

// stops returns as many of a request's stop sequences as the provider takes.
func (server Server) stops(stop []byte, fit *dialect.Fit) []byte {
	most := map[API]int{OpenAI: 4, Gemini: 5}[server.API]
	if most == 0 || stop == nil {
		return stop
	}
	list := slices.Collect(span.Outline(stop, 1).Items())
	if len(list) <= most {
		return stop
	}
	fit.Notice("stop sequences after the first %d dropped: this provider takes no more", most)
	_, end := list[most-1].Range()
	return append(stop[:end:end], ']')
}

// mendBlankText leaves out a message's blank texts, which many APIs refuse, and reports whether it had to.
// A message with nothing else gets a note.
func mendBlankText(m *dialect.Message) bool {
	if m.IsBlank() {
		m.Parts = []dialect.Part{{Text: span.Text(dialect.NoContent)}}
		return true
	}
	before := len(m.Parts)
	m.Parts = slices.DeleteFunc(m.Parts, dialect.Part.IsBlank)
	return len(m.Parts) < before && len(m.Parts) > 0 // Any server takes calls with no text.
}

// fields returns the request's other members as this provider is sent them.
func (server Server) fields(req *dialect.Request, fit *dialect.Fit) []byte {
	fields := dialect.KeepFields(req.ChatFields, func(name string) bool {
		keep := server.API != Gemini && !otherModels[name] && (server.API != OpenAI || !foreignFields.MatchString(name))
		if !keep {
			fit.Notice("%s dropped: this provider is not sent it", name)
		} else if billedApart[name] {
			fit.Unbind(name)
		}
		return keep
	})
	if req.Class != "" {
		fields = span.AppendText(fields, `,"service_tier":`, span.Text(req.Class))
	}
	const longestKey = 64
	if n := len(req.Conversation); server.API == OpenAI && n > 0 && n <= longestKey {
		fields = span.AppendText(fields, `,"prompt_cache_key":`, span.Escape(req.Conversation))
	}
	return fields
}

// adaptMessage gives reasoning and signatures back only to their issuer. A chat
// client has nowhere to keep a seal, so what it sends is taken at its word.
func (server Server) adaptMessage(m *dialect.Message, fromChat bool) {
	m.Sealed = slices.DeleteFunc(slices.Clone(m.Sealed), func(s dialect.Sealed) bool { return s.Issuer != server.Name })
	if server.API != Compatible || !fromChat && len(m.Sealed) == 0 {
		m.Reasoning = nil
	}
	m.ChatFields = dialect.KeepFields(m.ChatFields, func(name string) bool {
		return name == "name" || server.API == Compatible && name != "extra_content"
	})
	for i := range m.Parts {
		p := &m.Parts[i]
		switch {
		case p.Marker == nil:
		case server.API == Gemini, server.API == OpenAI && p.Marker.Field == "cache_control":
			p.Marker = nil
		default:
			m.Listed = true // only a listed part can carry a marker
		}
	}
	for i := range m.Calls {
		call := &m.Calls[i]
		call.ChatFields = dialect.KeepFields(call.ChatFields, func(name string) bool {
			return name == "extra_content" && server.API == Gemini || name != "extra_content" && server.API == Compatible
		})
		if server.API == Gemini && !bytes.Contains(call.ChatFields, []byte("thought_signature")) {
			call.ChatFields = thoughtSignature(m.Sealed, i)
		}
	}
}

// thoughtSignature returns the member that signs a call. Gemini needs one on a message's first.
func thoughtSignature(sealed []dialect.Sealed, call int) []byte {
	signature := span.Text(unsigned)
	byCall := func(s dialect.Sealed, call int) int { return s.Calls - call }
	if i, found := slices.BinarySearchFunc(sealed, call, byCall); found {
		signature = sealed[i].Data
	} else if call > 0 {
		return nil
	}
	return append(span.AppendText(nil, `,"extra_content":{"google":{"thought_signature":`, signature), "}}"...)
}
