package gateway

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"launchpad/internal/dialect"
	"launchpad/internal/route"
	"launchpad/meter"
)

// autoFallback moves a request, and so its conversation, only when it must: not for a queue, nor for a usual load.
var autoFallback = route.Fallback{When: []route.FallbackReason{route.Down, route.Spent}, WaitSeconds: 120}

// decision is automatic routing's part in a request.
type decision struct {
	meter.Routing
	conversation uint64
	classify     func(context.Context, Question) (Reply, error)
}

// routeAuto chooses the model of a request that left that to us. In shadow it only records the choice.
func (c *call) routeAuto(ctx context.Context, classify func(context.Context, Question) (Reply, error)) error {
	if c.req.Embeds {
		return &dialect.Error{Status: http.StatusBadRequest, Message: `"auto" cannot choose an embedding model, since models' vectors do not compare; name one`}
	}
	settings := c.Router.Auto()
	c.auto = &decision{conversation: c.conversations.Key(c.Caller.Client, route.AutoName, c.Header, c.req), classify: classify}
	c.auto.Shadow = settings.Modes.Routing != route.On
	var stay string
	if last, _ := c.conversations.Get(c.auto.conversation); route.Continues(c.Header, c.req) {
		if stay = last.Model; c.auto.Shadow {
			stay = last.Shadow
		}
	}
	targets, err := c.decide(ctx, &settings, stay)
	if c.auto.Shadow {
		return nil
	} else if err == nil {
		c.plan.Targets, c.plan.Fallback, c.plan.Named = targets, autoFallback, ""
	}
	return err
}

// decide fills in c.auto, and returns the models to try or else why none can take the request.
func (c *call) decide(ctx context.Context, settings *route.Auto, stay string) ([]route.Target, error) {
	d := c.auto
	candidates, refusal := c.candidates()
	need, required := c.byRules(settings)
	at := slices.IndexFunc(candidates, func(m route.Candidate) bool { return m.Name == stay })
	switch {
	case required:
	case at >= 0:
		need, d.Because = candidates[at].Tier, "the conversation's model"
	default:
		need, d.Because = settings.DefaultTier, "the default tier"
		if tier, sure := c.byClassifier(ctx, settings, candidates); sure {
			need, d.Because = tier, "the classifier"
		}
	}
	targets, verdicts := route.Choose(candidates, need, stay)
	if d.Tier, d.Candidates = string(need), verdicts; len(targets) == 0 {
		return nil, refusal
	}
	d.Chosen = targets[0].Name
	return targets, nil
}

// byRules returns the tier that the administrator's rules require, if they do.
func (c *call) byRules(settings *route.Auto) (need route.Quality, required bool) {
	if settings.Modes.Rules == route.Off || len(settings.Rules) == 0 {
		return "", false
	}
	facts := route.Facts{
		Client: c.Caller.Client, Application: c.labels[meter.Application], Prompt: sizeOf(c.req, route.Turn{}).likely,
		Text: func() string { return latestAsk(c.req, maxRuleText) },
	}
	for feature, has := range map[string]bool{route.Tools: len(c.req.Tools) > 0, route.Images: c.req.Images > 0, route.Thinking: cmp.Or(c.plan.Thinking, c.req.Thinking) == "on"} {
		if has {
			facts.Has = append(facts.Has, feature)
		}
	}
	rule, matched := settings.Match(facts)
	signal := meter.Signal{Mechanism: route.Rules, Tier: string(rule.Tier), Detail: "no rule matched"}
	if matched {
		signal.Detail = fmt.Sprintf("the rule %q", rule.Name)
	}
	if !c.auto.note(signal, settings.Modes.Rules) {
		return "", false
	}
	c.auto.Because = signal.Detail
	return rule.Tier, true
}

// note records a signal, and reports whether it is acted on.
func (d *decision) note(s meter.Signal, mode route.Mode) bool {
	if s.Applied = s.Tier != "" && mode == route.On; mode == route.Shadow {
		s.Detail += ", in shadow"
	}
	d.Signals = append(d.Signals, s)
	return s.Applied
}

// maxRuleText is how much of a message the rules read, in bytes.
const maxRuleText = 32 << 10

// latestAsk is the text that the user wrote last. Of a long one it is the start and the end, where the task is stated.
func latestAsk(req *dialect.Request, limit int) string {
	var text []byte
	for _, m := range slices.Backward(req.Messages) {
		for _, p := range m.Parts {
			if m.Role == dialect.User && p.Kind == dialect.TextPart {
				text = append(p.Text.AppendDecoded(text), '\n')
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

// recordRoute puts the decision on the request's row. A conversation stays where its prompt was last read.
func (l *leg) recordRoute(row *meter.Row) {
	routing := l.auto.Routing // a copy, so that the ledger does not keep the call alive
	if row.Routing = &routing; !l.billed {
		return
	}
	l.conversations.Add(l.auto.conversation, route.Turn{Model: l.target.Name, Shadow: routing.Chosen})
}
