package api

import (
	"encoding/json"

	"github.com/danielgtaylor/huma/v2"
)

// amount is a number as it was written, so that no float touches it. Null is blank.
type amount string

func (a *amount) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(a))
	}
	*a = amount(data)
	return nil
}

func (amount) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString, Nullable: true}, {Type: huma.TypeNumber}}}
}
