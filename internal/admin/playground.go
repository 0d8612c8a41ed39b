package admin

import (
	"context"

	"launchpad/internal/admin/playground"
	"launchpad/internal/gateway"
)

// PlaygroundModels lists the names that can be chatted with, the default first.
func (s *Service) PlaygroundModels(who Principal) ([]string, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return s.playground.Models(), nil
}

// PreviewPrompt says where a conversation would go, and what it is expected to cost.
func (s *Service) PreviewPrompt(ctx context.Context, who Principal, conversation playground.Conversation) (gateway.Preview, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return gateway.Preview{}, err
	}
	return s.playground.Preview(ctx, who.name, conversation)
}

// ProposePrompt has a hosted model rewrite a prompt to be shorter.
func (s *Service) ProposePrompt(ctx context.Context, who Principal, brief playground.Brief) (playground.Proposal, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return playground.Proposal{}, err
	}
	return s.playground.Propose(ctx, who.name, brief)
}

// PrepareRun checks a run, and returns what streams its answer.
func (s *Service) PrepareRun(who Principal, run playground.Run) (playground.Stream, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return nil, err
	}
	return s.playground.Prepare(who.name, run)
}
