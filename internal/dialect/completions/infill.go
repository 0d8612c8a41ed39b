package completions

import (
	"slices"
	"strings"

	"launchpad/internal/dialect"
)

// NativeInfill is the Profile.Infill of an engine that takes a suffix, and writes the model's tokens itself.
const NativeInfill = "native"

// A Form is how a family of models is asked to fill in the middle of a text.
type Form struct {
	// Name is the value of Profile.Infill.
	Name string
	// These stand before the two texts, between them and after them.
	open, between, close string
	suffixFirst          bool
	// ends are the tokens after which the model goes on to another file.
	ends []string
}

// Forms are the known forms. A model has the first one whose tokens are in its vocabulary.
var Forms = []Form{
	{
		Name: "qwen", open: "<|fim_prefix|>", between: "<|fim_suffix|>", close: "<|fim_middle|>", // CodeGemma and Granite have it too.
		ends: []string{"<|endoftext|>", "<|file_sep|>", "<|fim_pad|>", "<|file_separator|>"},
	},
	{Name: "starcoder", open: "<fim_prefix>", between: "<fim_suffix>", close: "<fim_middle>", ends: []string{"<|endoftext|>", "<file_sep>"}},
	{Name: "deepseek", open: "<｜fim▁begin｜>", between: "<｜fim▁hole｜>", close: "<｜fim▁end｜>"},
	{Name: "glm", open: "<|code_prefix|>", between: "<|code_suffix|>", close: "<|code_middle|>"},
	{Name: "seed", open: "<[fim-suffix]>", between: "<[fim-prefix]>", close: "<[fim-middle]>", suffixFirst: true},
	{Name: "codestral", open: "[SUFFIX]", between: "[PREFIX]", suffixFirst: true},
	{Name: "codellama", open: "<PRE> ", between: " <SUF>", close: " <MID>", ends: []string{"<EOT>"}},
}

func formNamed(name string) (Form, bool) {
	i := slices.IndexFunc(Forms, func(f Form) bool { return f.Name == name })
	if i < 0 {
		return Form{}, false
	}
	return Forms[i], true
}

// Probe returns the form around two empty texts, and how many tokens that is for a model which has the form.
func (f Form) Probe() (text string, tokens int64) {
	if f.close == "" {
		return f.render("", ""), 2
	}
	return f.render("", ""), 3
}

func (f Form) render(prefix, suffix string) string {
	if f.suffixFirst {
		return f.open + suffix + f.between + prefix + f.close
	}
	return f.open + prefix + f.between + suffix + f.close
}

// split is the inverse of render. It reports false for a prompt that is not wholly in this form.
func (f Form) split(prompt string) (prefix, suffix string, ok bool) {
	inside, opens := strings.CutPrefix(prompt, f.open)
	inside, closes := strings.CutSuffix(inside, f.close)
	if !opens || !closes || strings.Count(inside, f.between) != 1 {
		return "", "", false
	}
	first, second, _ := strings.Cut(inside, f.between)
	if f.suffixFirst {
		return second, first, true
	}
	return first, second, true
}

// A gap is a request's text as one model is sent it.
type gap struct {
	prompt string
	// suffix is sent as a field of its own, unless it is empty.
	suffix string
	// form is the zero Form unless the prompt is in it.
	form Form
}

// gapFor puts a request in the model's form. An editor that writes the tokens itself guesses
// the form from the model's name, so a prompt that comes in another form is taken apart first.
func gapFor(req *dialect.Request, profile dialect.Profile) gap {
	parts := req.Messages[0].Parts
	prefix, suffix := parts[0].Text.String(), ""
	hasSuffix := len(parts) > 1
	if hasSuffix {
		suffix = parts[1].Text.String()
	}
	if suffix == "" && profile.Infill != "" {
		for _, form := range Forms {
			if before, after, ok := form.split(prefix); ok {
				prefix, suffix = before, after
				hasSuffix = true
				break
			}
		}
	}
	if form, known := formNamed(profile.Infill); known && hasSuffix {
		return gap{prompt: form.render(prefix, suffix), form: form}
	}
	return gap{prompt: prefix, suffix: suffix}
}

// CheckTexts refuses a suffix that the model would never see, and a request that would give it nothing to read.
func CheckTexts(req *dialect.Request, profile dialect.Profile) error {
	parts := req.Messages[0].Parts
	if len(parts) > 1 && len(parts[1].Text) > 0 && profile.Infill == "" && profile.IgnoresSuffix {
		return dialect.BadRequest("suffix: this model has no tokens for filling in the middle; use a code model, or leave suffix out")
	}
	if len(parts[0].Text) > 0 {
		return nil
	}
	// llama.cpp aborts when it is asked for several choices of an empty prompt.
	if text := gapFor(req, profile); text.prompt == "" && text.suffix == "" {
		return dialect.BadRequest("prompt: must not be empty")
	}
	return nil
}
