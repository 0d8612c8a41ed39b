package optimize

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"launchpad/meter"
)

func TestChecksRejectWhatLosesAFact(t *testing.T) {
	const original = "Hello! Finance would really like you to fix `parse(x)` in cmd/main.go for the Lisbon office, " +
		"as https://example.com/Spec?v=2 says, within 1,250 ms and three tries, but do not print \"all done\". Thanks so much."
	const good = "Finance: fix `parse(x)` in cmd/main.go for the Lisbon office per https://example.com/Spec?v=2, within 1,250 ms and three tries. Don't print \"all done\"."
	if fault := Check(original, good); fault != nil {
		t.Fatalf("a good rewrite was rejected: %+v", fault)
	}
	for _, c := range [][3]string{
		{"`parse(x)`", "`parse`", "code"}, {"cmd/main.go", "main.go", "code"}, {"all done", "done", "code"},
		{"1,250", "250", "number"}, {"1,250", "-1,250", "number"}, {"three", "some", "number"}, {"tries", "tries or 7", "number"},
		{"Finance: ", "", "name"}, {"Lisbon ", "", "name"}, {"Spec", "spec", "url"}, {"?v=2", "", "url"}, {"Don't", "Do", "negation"},
		{"tries.", "tries." + strings.Repeat(" Fix it.", 9), "length"}, {"tries.", "tries. Cats eat big red fish, owls fly far, bats nap.", "wording"},
	} {
		if fault := Check(original, strings.Replace(good, c[0], c[1], 1)); fault == nil || fault.Check != c[2] {
			t.Errorf("%q for %q: got %+v, want a fault in %s", c[1], c[0], fault, c[2])
		}
	}
	if Check("Please explain how vaccines train the immune system.", "Sure!") == nil {
		t.Error("an answer passed for a rewrite")
	}
}

const padded = "Explain how the tides work, if you would be so very kind."

// editor drops the padding of a passage.
func editor(_ context.Context, _, prompt string, _ int64) (string, bool, error) {
	passage := prompt[strings.IndexByte(prompt, '"'):]
	return strings.ReplaceAll(passage, ", if you would be so very kind", ""), false, nil
}

func TestOnlyProseIsShownToTheModel(t *testing.T) {
	const code = "\n\n```\nsecret  code, if you would be so very kind\n```\n\n"
	r := Levels[0].Rewrite(t.Context(), func(ctx context.Context, system, prompt string, limit int64) (string, bool, error) {
		if strings.Contains(prompt, "secret") {
			t.Errorf("the model was shown %q", prompt)
		}
		return editor(ctx, system, prompt, limit)
	}, padded+code+padded)
	if want := "Explain how the tides work." + code + "Explain how the tides work."; r.Text != want || r.Outcome != meter.Optimized || r.Rewritten != 2 {
		t.Errorf("got %+v", r)
	}
}

func TestAFaultyRewriteFallsBackToTheOriginal(t *testing.T) {
	for _, c := range []struct {
		answer  string
		cut     bool
		err     error
		outcome meter.OptimizationOutcome
		calls   int
	}{
		{"The moon pulls at oceans.", false, nil, meter.RewriteRejected, 3},
		{"Explain how the tides", true, nil, meter.RewriteRejected, 3},
		{" ", false, nil, meter.RewriteRejected, 3},
		{padded, false, nil, meter.RewriteUnhelpful, 3},
		{"", false, errors.New("down"), meter.RewriteFailed, 1},
	} {
		calls := 0
		r := Levels[2].Rewrite(t.Context(), func(context.Context, string, string, int64) (string, bool, error) {
			calls++
			return c.answer, c.cut, c.err
		}, padded)
		if r.Text != padded || r.Outcome != c.outcome || calls != c.calls || len(r.Faults) != 1 {
			t.Errorf("%q: got %+v in %d calls", c.answer, r, calls)
		}
	}
}

func TestAPromptOfAnyLengthTakesBoundedCallsAndTime(t *testing.T) {
	var long strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&long, "Step %d. %s ", i, padded)
	}
	for _, level := range Levels {
		if r := level.Rewrite(t.Context(), editor, long.String()); r.Tried != level.Calls || r.Rewritten != level.Calls || r.Passages <= r.Tried {
			t.Errorf("%s tried %d of %d passages, and rewrote %d", level.Name, r.Tried, r.Passages, r.Rewritten)
		}
	}
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		r := Levels[0].Rewrite(t.Context(), func(ctx context.Context, _, _ string, _ int64) (string, bool, error) {
			<-ctx.Done()
			return "", false, ctx.Err()
		}, long.String())
		if r.Outcome != meter.RewriteFailed || time.Since(began) != Levels[0].Time {
			t.Errorf("%s after %s", r.Outcome, time.Since(began))
		}
	})
}

func TestPiecesAndDiffsJoinToMakeTheirTexts(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for i := range 1000 {
		text, _ := randomText(r)
		if i == 0 {
			text = "a" + strings.Repeat("語", 2000)
		}
		var joined string
		for _, p := range piecesOf(text) {
			joined += p.text
			if !utf8.ValidString(p.text) {
				t.Fatalf("%q was cut inside a character", text)
			}
		}
		tidied, _ := Tidy(text)
		sides := map[string]string{}
		for _, change := range Diff(text, tidied) {
			for _, side := range []string{"removed", "added"} {
				if change.Kind == side || change.Kind == "same" {
					sides[side] += change.Text
				}
			}
		}
		if joined != text || sides["removed"] != text || sides["added"] != tidied {
			t.Fatalf("%q was cut into %q, and compared as %q", text, joined, sides)
		}
	}
}
