package scheduler

import "time"

// Costs is what work takes of one engine's time, in seconds.
type Costs struct {
	// Learned says that the costs were fitted to the model's own traffic.
	Learned bool
	// Prompt is for each prompt token that is not in a cache, and Attend for each pair of such a token and one before it.
	Prompt, Attend float64
	// Step is for each forward pass, which makes one token for every request of the batch.
	// Read is for each token of context that an output token attends to.
	Step, Read float64
	// Batch is the usual number of requests that share a pass.
	Batch float64
}

// assumedCosts stand in until a model's own are known. They have the proportions that are usual for a GPU.
func assumedCosts(maxWait time.Duration) Costs {
	prompt := maxWait.Seconds() / 10e6
	return Costs{Prompt: prompt, Attend: prompt / 30_000, Step: 256 * prompt, Read: prompt / 1000, Batch: 16}
}

// Prefill is the time to read a prompt whose beginning is cached.
func (c Costs) Prefill(prompt, cached int64) float64 {
	return float64(prompt-cached) * (c.Prompt + c.Attend*float64(prompt+cached)/2)
}

// Work is a request's share of the engine's time.
func (c Costs) Work(prompt, cached, output int64) float64 {
	context := float64(prompt) + float64(output)/2
	return c.Prefill(prompt, cached) + float64(output)*(c.Step/c.Batch+c.Read*context)
}

// gainOfOneMore is the share by which an engine's output would grow if one more request joined its batch.
// The requests of a batch share the fixed cost of a pass, so the gain is small once their contexts take most of its time.
func (c Costs) gainOfOneMore(requests int, contextTokens int64) float64 {
	fixedShare := c.Step / (c.Step + c.Read*float64(contextTokens))
	return fixedShare / float64(requests+1)
}
