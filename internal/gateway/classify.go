package gateway

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"launchpad/internal/route"
	"launchpad/meter"
)

const (
	classifierText = 2000 // bytes of the user's message
	classifierWait = 3 * time.Second
	// classifierTask has one digit for each of route.Qualities.
	classifierTask = `You rate how capable a language model must be to do a task well. Do not do the task.
1 = basic: a greeting, a short fact, a translation, a summary or a small edit.
2 = standard: everyday writing, explaining or programming.
3 = advanced: hard reasoning, proofs, system design or debugging across many files.
Answer with one digit: 1, 2 or 3.`
)

// byClassifier returns the tier that the classifier is sure enough of, if any.
func (c *call) byClassifier(ctx context.Context, settings *route.Auto, candidates []route.Candidate) (route.Quality, bool) {
	if settings.Modes.Classifier == route.Off {
		return "", false
	}
	tiers := map[route.Quality]bool{}
	for _, m := range candidates {
		if m.Excluded == "" {
			tiers[m.Tier] = true
		}
	}
	signal := meter.Signal{Mechanism: route.Classifier, Detail: "not asked, since its answer could not change the choice"}
	if text := latestAsk(c.req, classifierText); text == "" {
		signal.Detail = "not asked, since the user wrote no text"
	} else if !slices.ContainsFunc(candidates, func(m route.Candidate) bool { return m.Excluded == "" && c.couldTake(m.Target) }) {
		signal.Detail = "not asked, since no model could take the request now" // or a refused client could run it without limit
	} else if len(tiers) > 1 {
		signal.Tier, signal.Detail = c.classify(ctx, settings.Classifier, text)
	}
	return route.Quality(signal.Tier), c.auto.note(signal, settings.Modes.Classifier)
}

func (c *call) classify(ctx context.Context, by route.Classifying, text string) (tier, detail string) {
	reply, err := c.auto.classify(ctx, Question{
		Purpose: "classifier", Model: by.Model, System: classifierTask, Prompt: "<task>\n" + text + "\n</task>\n\nRating (1, 2 or 3):",
		MaxTokens: 1, TopLogprobs: 10, Limit: classifierWait,
	})
	if err != nil {
		return "", fmt.Sprintf("%s failed, or did not answer within %s", by.Model, classifierWait)
	}
	quality, percent, measured := readRating(reply)
	if quality == "" {
		return "", by.Model + " did not answer with a tier"
	}
	if detail = fmt.Sprintf("%s said %s with %d%% confidence", by.Model, quality, percent); !measured {
		detail = fmt.Sprintf("%s said %s, but its engine gives no confidence", by.Model, quality)
	}
	if percent < by.Floor {
		return "", fmt.Sprintf("%s, below the floor of %d%%", detail, by.Floor)
	}
	return string(quality), detail
}

// readRating takes the confidence from the engine's probabilities: a model's own word for it is no measure.
func readRating(reply Reply) (quality route.Quality, percent int, measured bool) {
	rank := func(token string) int { return slices.Index([]string{"1", "2", "3"}, strings.TrimSpace(token)) }
	said := rank(reply.Text)
	if said < 0 {
		return "", 0, false
	}
	var chance float64
	for _, likely := range reply.Choice.Get("logprobs.content.0.top_logprobs").Array() {
		if rank(likely.Get("token").String()) == said {
			chance, measured = chance+math.Exp(likely.Get("logprob").Float()), true
		}
	}
	return route.Qualities[said], int(math.Round(100 * min(chance, 1))), measured
}
