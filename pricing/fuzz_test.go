package pricing

import (
	"testing"
	"time"
)

func FuzzAnAmountReadsBackFromItsExactForm(f *testing.F) {
	for _, seed := range []string{"$0.15", "1.234,50", "1 500", "1e-3", "1,500"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		amount, err := ParseAmount("amount", typed)
		if err != nil {
			return
		}
		if again, err := ParseAmount("amount", Exact(amount)); amount.IsNegative() || err != nil || !again.Equal(amount) {
			t.Errorf("%q is %s, which reads back as %s, %v", typed, amount, again, err)
		}
	})
}

func FuzzAnImportedPriceIsNeverNegative(f *testing.F) {
	f.Add([]byte("model,input_per_million,output_per_million\nopenai/m,1,2\n"))
	f.Add([]byte(`{"m":{"litellm_provider":"openai","mode":"chat","input_cost_per_token":1e-6,"output_cost_per_token":2e-6,"input_cost_per_token_above_200k_tokens":3e-6}}`))
	f.Fuzz(func(t *testing.T, file []byte) {
		read, _ := ReadFile(file, time.Time{})
		for model, entry := range read.Catalog {
			if entry.Input.IsNegative() || entry.Output.IsNegative() {
				t.Errorf("%s costs %+v", model, entry)
			}
		}
	})
}
