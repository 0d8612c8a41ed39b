package driver

import (
	"context"
	"encoding/json"

	"launchpad/internal/dialect/completions"
)

// learnInfill finds the form in which the model fills in the middle of a text, from the tokens that it has.
// A model's name would not tell. It asks once, since an attached server is described every few seconds.
func learnInfill(ctx context.Context, c *Client, f *Facts) {
	if earlier := c.earlierFacts(f); earlier != nil && earlier.knowsInfill {
		f.Profile.Infill = earlier.Profile.Infill
		f.knowsInfill = true
		return
	}
	ctx, cancel := context.WithTimeout(ctx, questionTimeout)
	defer cancel()
	for _, form := range completions.Forms {
		text, tokens := form.Probe()
		// llama.cpp reads content, and the others prompt. These values cannot fail to marshal.
		body, _ := json.Marshal(fields{"model": f.Profile.Model, "prompt": text, "content": text, "add_special_tokens": false})
		count, err := c.tokenize(ctx, body)
		if err != nil {
			f.knowsInfill = IsRefusal(err)
			return
		}
		if count == tokens || count == tokens+1 { // Some tokenizers add a space.
			f.Profile.Infill = form.Name
			break
		}
	}
	f.knowsInfill = true
}
