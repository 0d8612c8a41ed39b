package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
)

// corpusBytes holds the longest message several times over.
const corpusBytes = 2 << 20

// instruction opens every system prompt, after the session's id.
const instruction = "Write the next functions of this Go file.\n"

var (
	nouns = strings.Fields(`account address batch buffer cache client column config cursor device entry event field folder
		header index invoice item job key label limit message node order packet page path queue record report
		request result route schema session stream table task token user value version window worker`)
	verbs = strings.Fields(`add apply build check close copy count decode fetch find load merge open parse read
		remove render reset save send sort split update write`)
	// In a statement, 1 and 2 are nouns, 3 is a verb and 4 is a number.
	statements = []string{
		"\t%[1]s, err := %[3]s(ctx, %[2]s)\n\tif err != nil {\n\t\treturn fmt.Errorf(\"%[3]s %[1]s: %%w\", err)\n\t}\n",
		"\tfor _, %[1]s := range s.%[2]ss {\n\t\ts.%[3]s(%[1]s, %[4]d)\n\t}\n",
		"\tif len(%[1]s) > %[4]d {\n\t\t%[2]s = %[3]s(%[1]s)\n\t}\n",
		"\t// We %[3]s the %[1]s first, because the %[2]s depends on it.\n",
		"\tlog.Info(\"%[3]s\", \"%[1]s\", %[2]s.Name)\n",
	}
)

// newCorpus makes up source code. Models go on with code much as they do for an agent,
// which matters to speculative decoding.
func newCorpus() string {
	random := rand.New(rand.NewPCG(1, 1))
	choose := func(words []string) string { return words[random.IntN(len(words))] }
	var code strings.Builder
	for code.Len() < corpusBytes {
		fmt.Fprintf(&code, "func (s *Server) %s_%s(ctx context.Context) error {\n", choose(verbs), choose(nouns))
		for range 2 + random.IntN(5) {
			fmt.Fprintf(&code, choose(statements), choose(nouns), choose(nouns), choose(verbs), random.IntN(100))
		}
		code.WriteString("\treturn nil\n}\n\n")
	}
	return code.String()
}

// writer makes texts that have a given length in one model's tokens.
type writer struct {
	corpus        string
	bytesPerToken float64
	// openingTokens is what an empty first turn takes, and exchangeTokens what each later one adds.
	openingTokens, exchangeTokens int
}

// text returns about so many tokens of code, and never none.
func (w *writer) text(random *rand.Rand, tokens int) string {
	size := min(max(int(float64(tokens)*w.bytesPerToken), 1), len(w.corpus)/2)
	start := random.IntN(len(w.corpus) - size)
	return w.corpus[start : start+size]
}

// chat is a system prompt and the user's texts, with a word from the assistant between them.
func chat(session, system string, texts []string) []Message {
	messages := []Message{{Role: "system", Content: session + "\n" + instruction + system}}
	for i, text := range texts {
		if i > 0 {
			messages = append(messages, Message{Role: "assistant", Content: "ok"})
		}
		messages = append(messages, Message{Role: "user", Content: text})
	}
	return messages
}

// calibrate learns from three short requests how the model's tokenizer and chat template count.
func calibrate(ctx context.Context, engine Engine, session string, window int) (*writer, error) {
	w := &writer{corpus: newCorpus()}
	sample := w.corpus[:min(window/4, 8000)]
	var tokens [3]int
	for i, texts := range [][]string{{"x"}, {"x", "x"}, {sample}} {
		usage, err := sendUntimed(ctx, engine, Request{Session: session, Messages: chat(session, "", texts), Output: 1})
		if err != nil {
			return nil, err
		}
		tokens[i] = int(usage.Prompt)
	}
	w.openingTokens = tokens[0]
	w.exchangeTokens = max(tokens[1]-tokens[0], 0)
	// No tokenizer packs code more tightly than this, whatever an engine reports.
	const mostBytesPerToken = 5
	w.bytesPerToken = min(float64(len(sample))/float64(max(tokens[2]-tokens[0], 1)), mostBytesPerToken)
	return w, nil
}
