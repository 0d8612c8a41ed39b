package workload

import (
	"math"
	"reflect"
	"slices"
	"testing"
)

type sample []float64

func (s *sample) add(value int) { *s = append(*s, float64(value)) }

func (s *sample) count(happened bool) { *s = append(*s, pick(happened, 1.0, 0)) }

func (s sample) quantile(q float64) float64 {
	return slices.Sorted(slices.Values(s))[int(q*float64(len(s)-1))]
}

func (s sample) mean() float64 {
	sum := 0.0
	for _, value := range s {
		sum += value
	}
	return sum / float64(len(s))
}

// The wanted figures are those of the published traces that the shape was fitted to.
func TestConversationsHaveTheShapeOfRealOnes(t *testing.T) {
	var length, opening, prompt, output, fresh, growth sample
	var toolPause, textPause, restless, atWork, tools, compactions, returns sample
	for _, c := range (Generator{Seed: 1}).Conversations(600) {
		length.add(len(c))
		opening.add(c[0].Prompt)
		for i, turn := range c {
			prompt.add(turn.Prompt)
			output.add(turn.Output)
			fresh.add(turn.Prompt - turn.Reused)
			tools.count(turn.CallsTool)
			if i == 0 {
				continue
			}
			if turn.Reused == c[turn.Parent].Prompt {
				growth.add(turn.Prompt - turn.Reused)
			}
			pauses := pick(c[i-1].CallsTool, &toolPause, &textPause)
			*pauses = append(*pauses, turn.Pause)
			restless = append(restless, min(turn.Pause, 10))
			atWork = append(atWork, min(turn.Pause, 300))
			compactions.count(turn.Prompt < c[i-1].Prompt*7/10)
			returns.count(turn.Parent < i-1)
		}
	}
	for _, figure := range []struct {
		name                 string
		got, want, tolerance float64
	}{
		{"mean turns", length.mean(), 77, 0.1},
		{"median turns", length.quantile(0.5), 64, 0.1},
		{"median opening", opening.quantile(0.5), 18_979, 0.05},
		{"mean prompt", prompt.mean(), 87_546, 0.05},
		{"p10 prompt", prompt.quantile(0.1), 35_881, 0.15},
		{"p90 prompt", prompt.quantile(0.9), 140_470, 0.08},
		{"mean answer", output.mean(), 413, 0.05},
		{"median answer", output.quantile(0.5), 208, 0.1},
		{"p99 answer", output.quantile(0.99), 3501, 0.2},
		{"mean new tokens", fresh.mean(), 2629, 0.1},
		{"median growth", growth.quantile(0.5), 593, 0.3},
		{"p90 growth", growth.quantile(0.9), 3442, 0.15},
		{"median pause after a tool call", toolPause.quantile(0.5), 8, 0.1},
		{"p90 pause after a tool call", toolPause.quantile(0.9), 79, 0.1},
		{"median pause after text", textPause.quantile(0.5), 125, 0.1},
		{"mean pause, cut at 10 s", restless.mean(), 7.7, 0.05},
		{"mean pause, cut at 300 s", atWork.mean(), 48.3, 0.07},
		{"share of tool calls", tools.mean(), 0.855, 0.02},
		{"share of compactions", compactions.mean(), 0.0049, 0.5},
		{"share of returns from a branch", returns.mean(), 0.0011, 0.3},
	} {
		t.Logf("%s: %.4g, real %.4g", figure.name, figure.got, figure.want)
		if math.Abs(figure.got/figure.want-1) > figure.tolerance {
			t.Errorf("%s is %.4g, want within %.0f%% of %.4g", figure.name, figure.got, 100*figure.tolerance, figure.want)
		}
	}
}

func TestEveryTurnFitsItsWindowAndItsParent(t *testing.T) {
	for _, window := range []int{0, MinWindow, 2048, 8191, 32_768, 64_000, 131_072, 1 << 20} {
		for n, c := range (Generator{Seed: 7, Window: window}).Conversations(150) {
			for i, turn := range c {
				fits := window == 0 || turn.Prompt+turn.Output <= window
				hasOwnTokens := turn.Output > 0 && turn.Prompt > turn.Reused
				follows := turn.Parent == -1 && turn.Reused == 0
				if i > 0 {
					follows = turn.Parent >= 0 && turn.Parent < i && turn.Reused <= c[turn.Parent].Prompt
				}
				if !fits || !hasOwnTokens || !follows {
					t.Fatalf("window %d, conversation %d, turn %d: %+v", window, n, i, turn)
				}
			}
		}
	}
}

func TestTheSeedDecidesTheConversations(t *testing.T) {
	first := Generator{Seed: 3}.Conversation(5)
	if !reflect.DeepEqual(first, Generator{Seed: 3}.Conversations(6)[5]) {
		t.Error("one seed gave two conversations")
	}
	if reflect.DeepEqual(first, Generator{Seed: 4}.Conversation(5)) {
		t.Error("two seeds gave one conversation")
	}
}
