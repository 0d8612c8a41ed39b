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
	// classifierText is how much of the user's message the classifier reads, in bytes.
	classifierText = 2000
	classifierWait = 3 * time.Second
	// classifierTask has one digit for each of route.Qualities.
	classifierTask = `You rate how capable a language model must be to do a task well. Do not do the task.
1 = basic: a greeting, a short fact, a translation, a summary or a small edit.
2 = standard: everyday writing, explaining or programming.
3 = advanced: hard reasoning, proofs, system design or debugging across many files.
Answer with one digit: 1, 2 or 3.`
)

// classify asks the classifier what quality the request needs. The signal names none unless the classifier is sure enough.
func (g *Gateway) classify(ctx context.Context, r *request, classifier route.Classifying, candidates []route.Candidate, ask askFunc) meter.Signal {
	qualities := map[route.Quality]bool{}
	for _, c := range candidates {
		if c.Excluded == "" {
			qualities[c.Tier] = true
		}
	}
	couldTake := func(c route.Candidate) bool { return c.Excluded == "" && g.couldTake(r, c.Target) }
	text := latestUserText(r.parsed, classifierText)

	signal := meter.Signal{Mechanism: route.Classifier}
	switch {
	case text == "":
		signal.Detail = "not asked, since the user wrote no text"
	case !slices.ContainsFunc(candidates, couldTake):
		// Otherwise a client that is refused could run the classifier without limit.
		signal.Detail = "not asked, since no model could take the request now"
	case len(qualities) <= 1:
		signal.Detail = "not asked, since its answer could not change the choice"
	default:
		signal.Tier, signal.Detail = askClassifier(ctx, classifier, text, ask)
	}
	return signal
}

func askClassifier(ctx context.Context, classifier route.Classifying, text string, ask askFunc) (quality, detail string) {
	model := classifier.Model
	reply, err := ask(ctx, Question{
		Purpose: "classifier", Model: model, System: classifierTask, Prompt: "<task>\n" + text + "\n</task>\n\nRating (1, 2 or 3):",
		MaxTokens: 1, TopLogprobs: 10, Limit: classifierWait,
	})
	if err != nil {
		return "", fmt.Sprintf("%s failed, or did not answer within %s", model, classifierWait)
	}
	rating, percent, measured := readRating(reply)
	switch {
	case rating == "":
		return "", model + " did not answer with a tier"
	case measured:
		detail = fmt.Sprintf("%s said %s with %d%% confidence", model, rating, percent)
	default:
		detail = fmt.Sprintf("%s said %s, but its engine gives no confidence", model, rating)
	}
	if percent < classifier.Floor {
		return "", fmt.Sprintf("%s, below the floor of %d%%", detail, classifier.Floor)
	}
	return string(rating), detail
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
			chance += math.Exp(likely.Get("logprob").Float())
			measured = true
		}
	}
	return route.Qualities[said], int(math.Round(100 * min(chance, 1))), measured
}
