package playground

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/dialect"
	"launchpad/internal/gateway"
	"launchpad/internal/gateway/stage/optimize"
	"launchpad/meter"
)

// Caveat goes with every proposal.
const Caveat = "The checks look for lost code, numbers, names and URLs. They cannot guarantee that the meaning is the same, so read the rewrite before you run it."

// Brief asks for a rewrite of a conversation's prompt.
type Brief struct {
	Conversation
	Level    string `json:"level,omitempty" doc:"standard (the default), balanced or thorough."`
	Rewriter string `json:"rewriter,omitempty" doc:"A hosted model. If left out, the one that would answer, or else the default."`
}

// Proposal is a rewrite set against its original.
type Proposal struct {
	optimize.Result
	Work   meter.Rewrite     `json:"rewrite"`
	Before gateway.Preview   `json:"original_preview"`
	After  gateway.Preview   `json:"optimized_preview"`
	Diff   []optimize.Change `json:"diff" nullable:"false"`
	Caveat string            `json:"caveat"`
	Token  string            `json:"token" doc:"Send it back to run either prompt. It is good for this conversation only, exactly as it is."`
}

// Propose has a hosted model rewrite the prompt. Each call's cost is on disk
// before the next begins, whatever comes of it.
func (p *Playground) Propose(ctx context.Context, by string, brief Brief) (out Proposal, err error) {
	level := slices.IndexFunc(optimize.Levels, func(l optimize.Level) bool { return brief.Level == "" || l.Name == brief.Level })
	if level < 0 {
		return out, problem.Invalid("level", "must be standard, balanced or thorough")
	}
	if !brief.optimizes() {
		return out, problem.Invalid("optimize", "must be on for a proposal")
	}
	in, err := p.incoming(by, brief.Conversation)
	if err != nil {
		return out, err
	}
	previewWith := func(outcome meter.OptimizationOutcome, text string) (gateway.Preview, error) {
		in := in
		in.Proposal = &optimize.Proposal{Outcome: outcome, Text: text}
		return p.preview(ctx, in)
	}
	out.Before, err = previewWith(meter.RewriteDeclined, "")
	if err != nil {
		return out, err
	}
	out.Work.Model, err = p.rewriter(brief.Rewriter, out.Before)
	if err != nil {
		return out, err
	}

	began := time.Now()
	out.Result = optimize.Levels[level].Rewrite(ctx, p.asker(in, optimize.Levels[level], &out.Work), brief.Prompt)
	out.Work.Level = optimize.Levels[level].Name
	out.Work.Millis = time.Since(began).Milliseconds()

	// The model may have loaded meanwhile, so all three prompts are counted now.
	unrewritten, err := previewWith(out.Outcome, brief.Prompt)
	if err == nil {
		out.Before, err = previewWith(meter.RewriteDeclined, "")
	}
	if err == nil {
		out.After, err = previewWith(out.Outcome, out.Text)
	}
	if out.Outcome == meter.Optimized && out.After.Counted && out.After.Tokens >= unrewritten.Tokens {
		out.Withdraw(brief.Prompt)
		out.After = out.Before
	}
	out.Diff = optimize.Diff(brief.Prompt, out.Text)
	out.Caveat = Caveat
	out.Token = p.issue(in, out)
	return out, err
}

func (p *Playground) rewriter(named string, answering gateway.Preview) (string, error) {
	if named == "" && answering.Provider == "" {
		return answering.Model, nil
	}
	name := cmp.Or(named, p.router.Default())
	if target, _ := p.router.Target(name); target.Hosted == nil {
		return "", problem.Invalid("rewriter", "must be a hosted model, and %.100q is not one", name)
	}
	return name, nil
}

// asker asks work's model, and adds each call to work.
func (p *Playground) asker(in gateway.Incoming, level optimize.Level, work *meter.Rewrite) optimize.Ask {
	return func(ctx context.Context, system, prompt string, maxTokens int64) (string, bool, error) {
		reply, err := p.gateway.Ask(ctx, in, gateway.Question{
			Purpose: "prompt rewrite", Model: work.Model, System: system, Examples: optimize.Examples, Prompt: prompt,
			MaxTokens: maxTokens, Limit: level.Time,
		})
		work.Calls = work.Calls + 1
		work.Cost = work.Cost.Add(reply.Cost)
		if said, ok := errors.AsType[*dialect.Error](err); ok {
			// The cause is for the log, so only the message goes on.
			err = errors.New(said.Message)
		}
		return reply.Text, reply.Cut, err
	}
}
