package gateway

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"launchpad/internal/dialect"
	"launchpad/internal/gateway/prompt"
	"launchpad/internal/route"
	"launchpad/meter"
)

// autoDecision is automatic routing's part in a request.
type autoDecision struct {
	record       meter.Routing
	conversation uint64
}

// routeAuto chooses the model of a request that left the choice to us. In shadow it only records the choice.
func (g *Gateway) routeAuto(ctx context.Context, r *request, ask askFunc) error {
	if err := r.in.Endpoint.CheckAutoRouting(); err != nil {
		return err
	}
	settings := g.router.Auto()
	shadow := settings.Modes.Routing != route.On
	conversation := prompt.ConversationKey(r.in.Caller.Client, route.AutoName, r.in.Header, r.parsed)

	var currentModel string
	if prompt.Continues(r.in.Header, r.parsed) {
		last, _ := g.conversations.Get(conversation)
		currentModel = last.Model
		if shadow {
			currentModel = last.Shadow
		}
	}
	record, targets, err := g.chooseModels(ctx, r, &settings, currentModel, ask)
	record.Shadow = shadow
	r.routing = &autoDecision{record: record, conversation: conversation}
	if shadow {
		return nil
	}
	if err != nil {
		return err
	}
	r.plan.Targets = targets
	r.plan.Fallback = reluctantFallback
	r.plan.Named = ""
	return nil
}

// chooseModels returns the reasons for its choice, and the models to attempt or else why none can take the request.
func (g *Gateway) chooseModels(ctx context.Context, r *request, settings *route.Auto, currentModel string, ask askFunc) (meter.Routing, []route.Target, error) {
	var record meter.Routing
	candidates, refusal := g.candidates(r)
	current := slices.IndexFunc(candidates, func(m route.Candidate) bool { return m.Name == currentModel })

	quality, required := qualityByRules(r, settings, &record)
	switch {
	case required:
	case current >= 0:
		quality = candidates[current].Tier
		record.Because = "the conversation's model"
	default:
		quality = settings.DefaultTier
		record.Because = "the default tier"
		if settings.Modes.Classifier != route.Off {
			signal := g.classify(ctx, r, settings.Classifier, candidates, ask)
			if addSignal(&record, signal, settings.Modes.Classifier) {
				quality = route.Quality(signal.Tier)
				record.Because = "the classifier"
			}
		}
	}

	targets, verdicts := route.Choose(candidates, quality, currentModel)
	record.Tier = string(quality)
	record.Candidates = verdicts
	if len(targets) == 0 {
		return record, nil, refusal
	}
	record.Chosen = targets[0].Name
	return record, targets, nil
}

// qualityByRules returns the quality that the administrator's rules require, if they do, and adds their signal to the record.
func qualityByRules(r *request, settings *route.Auto, record *meter.Routing) (quality route.Quality, required bool) {
	if settings.Modes.Rules == route.Off || len(settings.Rules) == 0 {
		return "", false
	}
	rule, matched := settings.Match(factsOf(r))
	signal := meter.Signal{Mechanism: route.Rules, Tier: string(rule.Tier), Detail: "no rule matched"}
	if matched {
		signal.Detail = fmt.Sprintf("the rule %q", rule.Name)
	}
	if !addSignal(record, signal, settings.Modes.Rules) {
		return "", false
	}
	record.Because = signal.Detail
	return rule.Tier, true
}

// maxRuleText is how much of a message the rules read, in bytes.
const maxRuleText = 32 << 10

// factsOf is what the rules can ask about a request.
func factsOf(r *request) route.Facts {
	facts := route.Facts{
		Client:      r.in.Caller.Client,
		Application: r.labels[meter.Application],
		Prompt:      prompt.Measure(r.parsed, prompt.Turn{}).Likely,
		Text:        func() string { return latestUserText(r.parsed, maxRuleText) },
	}
	if len(r.parsed.Tools) > 0 {
		facts.Has = append(facts.Has, route.Tools)
	}
	if r.parsed.Images > 0 {
		facts.Has = append(facts.Has, route.Images)
	}
	if cmp.Or(r.plan.Thinking, r.parsed.Thinking) == "on" {
		facts.Has = append(facts.Has, route.Thinking)
	}
	return facts
}

// addSignal records a signal, and reports whether it is acted on.
func addSignal(record *meter.Routing, signal meter.Signal, mode route.Mode) bool {
	signal.Applied = signal.Tier != "" && mode == route.On
	if mode == route.Shadow {
		signal.Detail += ", in shadow"
	}
	record.Signals = append(record.Signals, signal)
	return signal.Applied
}

// latestUserText is the text that the user wrote last. Of a long one it is the start and the end, where the task is stated.
func latestUserText(req *dialect.Request, limit int) string {
	var text []byte
	for _, m := range slices.Backward(req.Messages) {
		for _, part := range m.Parts {
			if m.Role == dialect.User && part.Kind == dialect.TextPart {
				text = append(part.Text.AppendDecoded(text), '\n')
			}
		}
		if len(text) > 0 {
			break
		}
	}
	if len(text) > limit {
		text = slices.Concat(text[:limit/2], []byte("\n…\n"), text[len(text)-limit/2:])
	}
	return strings.TrimSpace(strings.ToValidUTF8(string(text), ""))
}

// rememberRoute keeps an automatically routed conversation on the model that last read its prompt.
func (g *Gateway) rememberRoute(r *request, model string) {
	if r.routing == nil {
		return
	}
	routed := prompt.Remembered{Key: r.routing.conversation, Conversation: prompt.Conversation{Model: model, Shadow: r.routing.record.Chosen}}
	g.conversations.Add(routed.Key, routed.Conversation)
	g.tellOwner(opRememberRoute, func() any { return routed })
}
