package dialect

import (
	"time"

	"launchpad/internal/dialect/span"
)

// Model is an entry of /v1/models.
type Model struct {
	ID      string
	Created time.Time
	Window  int64 // tokens; 0 when it is not known
	Task    Task
	// FillsMiddle is true if the model is known to take a completion's suffix.
	FillsMiddle bool
	// Family is the one of Claude's under which Claude Desktop lists the model, and FamilyDefault has it serve that family.
	Family        string
	FamilyDefault bool
	// WebSearch is true if we run the caller's web searches, and NativeSearch if the model's provider does.
	WebSearch, NativeSearch bool
	// Pricing is the model's rates as a JSON object, or nil if it has no price.
	Pricing []byte
}

// AppendModels appends a one-page list that both the Anthropic and the OpenAI SDKs read.
func AppendModels(dst []byte, models []Model) []byte {
	dst = append(dst, `{"object":"list","data":[`...)
	for _, m := range models {
		dst = AppendModel(span.AppendComma(dst), m)
	}
	if len(models) == 0 {
		return append(dst, `],"has_more":false,"first_id":null,"last_id":null}`...)
	}
	dst = span.AppendText(dst, `],"has_more":false,"first_id":`, span.Escape(models[0].ID))
	dst = span.AppendText(dst, `,"last_id":`, span.Escape(models[len(models)-1].ID))
	return append(dst, '}')
}

// AppendModel appends one entry.
func AppendModel(dst []byte, m Model) []byte {
	created := max(0, m.Created.Unix())
	dst = span.AppendText(dst, `{"id":`, span.Escape(m.ID))
	dst = span.AppendText(dst, `,"object":"model","type":"model","owned_by":"launchpad","display_name":`, span.Escape(m.ID))
	dst = span.AppendInt(dst, `,"created":`, created)
	dst = span.AppendText(dst, `,"created_at":`, time.Unix(created, 0).UTC().AppendFormat(nil, time.RFC3339))
	if m.Window > 0 {
		dst = span.AppendInt(dst, `,"max_input_tokens":`, m.Window)
	}
	if m.Task != "" {
		dst = span.AppendText(dst, `,"task":`, span.Text(m.Task))
	}
	if m.FillsMiddle {
		dst = append(dst, `,"fill_in_middle":true`...)
	}
	if m.Family != "" {
		dst = span.AppendText(dst, `,"anthropic_family_tier":`, span.Text(m.Family))
		dst = span.AppendBool(dst, `,"is_family_default":`, m.FamilyDefault)
	}
	dst = span.AppendRaw(dst, `,"pricing":`, m.Pricing)
	if m.WebSearch {
		dst = append(dst, `,"web_search":true`...)
	}
	if m.NativeSearch {
		dst = append(dst, `,"web_search_native":true`...)
	}
	return append(dst, '}')
}
