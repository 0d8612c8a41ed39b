// Package responses is the OpenAI Responses dialect, as clients speak it and as
// we speak it to OpenAI. It keeps no state: a request that refers back to
// earlier ones is first made into one that carries its whole conversation.
package responses

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// Codec is the dialect.
type Codec struct {
	// Keeper, if set, is given the answer.
	Keeper Keeper
}

// Name implements dialect.Codec.
func (Codec) Name() string { return "responses" }

// ReadRequest implements dialect.Codec.
func (Codec) ReadRequest(body []byte) (*dialect.Request, error) {
	return dialect.Read(body, func(r *dialect.Reading, root span.Value) { (&reading{Reading: r}).request(root) })
}

// reading reads one request.
type reading struct {
	*dialect.Reading
	// begun is true once an item other than instructions or tools has been read.
	begun bool
	// searchItemsDue is how many of the next web_search_call items have been read already, by ownSearches.
	searchItemsDue int
}

func (r *reading) request(root span.Value) {
	r.Dialect = Codec{}.Name()
	r.TextType = "input_text"
	r.ImageBlock = openPart
	r.refuseState(root)
	r.options(root)
	if r.refersBack(root) {
		r.RefersBack = true
		r.MessagesOptional = true
		return
	}

	r.appendTools(nil, root.Get("tools"), "", false)
	if r.Tool(searchTool) == nil {
		r.LoadAll()
	}
	r.Add(r.contentOf(dialect.System, r.Want(root.Get("instructions"), span.String)))
	if input := root.Get("input"); input.Kind() == span.String {
		r.Add(r.contentOf(dialect.User, input))
	} else {
		for item := range r.History(r.Need(root, "input", span.Array)) {
			r.item(item)
		}
	}
	r.toolChoice(root.Get("tool_choice"))
	if r.WebSearch != nil {
		r.WebSearch.MaxUses = r.Cap(root.Get("max_tool_calls"))
	}
}

// refuseState refuses the fields that need more than recent responses to be stored.
func (r *reading) refuseState(root span.Value) {
	for _, name := range [...]string{"conversation", "prompt"} {
		if v := root.Get(name); v.Set() {
			r.Fail(v, "is not supported; use previous_response_id, or send the whole conversation in input")
		}
	}
	if v := root.Get("background"); v.True() {
		r.Fail(v, "is not supported")
	}
}

func (r *reading) options(root span.Value) {
	store := r.Want(root.Get("store"), span.Bool)
	r.Storable = store.True() || !store.Set()
	if root.Get("truncation").Is("auto") || !root.Get("context_management").Empty() {
		r.Notice("truncation and context_management are not applied")
	}
	if r.Count(root.Get("top_logprobs"), 0, 20) > 0 {
		r.Notice("top_logprobs dropped: use chat completions")
	}
	r.MaxTokens = r.Cap(root.Get("max_output_tokens"))
	r.OpenAIFields(root, r.Want(root.Get("reasoning"), span.Object).Get("effort"))
	format := r.Want(root.Get("text"), span.Object).Get("format")
	r.OutputFormat(format, format)
}
