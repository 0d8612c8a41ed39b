package driver

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"launchpad/engine/driver/chattemplate"
	"launchpad/engine/spec"
	"launchpad/engine/weights/hub"
	"launchpad/engine/weights/modelconfig"
	"launchpad/internal/dialect"
)

// Checkpoint is what the files of a safetensors model say of it. Whatever cannot
// be read is left zero, since it is for the engine to judge the files.
type Checkpoint struct {
	Config   modelconfig.Config
	Template chattemplate.Template
	// OnDisk is true if all the model's files were there to see, and not only its description.
	OnDisk bool
	// MistralTokenizer is true if vLLM writes the prompts with Mistral's own library, and not with a template.
	MistralTokenizer bool
	// Pools is true if the model makes embeddings or scores, and no text.
	Pools bool
}

// ReadCheckpoint reads a model's description. It may ask the hub for it.
func (d *Driver) ReadCheckpoint(ctx context.Context, stateDir string, s spec.Spec) Checkpoint {
	if d.Package == nil || d.weightFormat != hub.Safetensors {
		return Checkpoint{}
	}
	source := Weights(stateDir, s)
	dir, onDisk := source.Local()
	if !onDisk {
		var err error
		dir, err = source.Metadata(ctx)
		if err != nil {
			return Checkpoint{}
		}
	}
	checkpoint := readCheckpoint(dir, s)
	checkpoint.OnDisk = onDisk
	checkpoint.MistralTokenizer = checkpoint.MistralTokenizer && d.Name == VLLM
	return checkpoint
}

func readCheckpoint(dir string, s spec.Spec) Checkpoint {
	c := Checkpoint{Template: chattemplate.Read(dir)}
	c.Config, _ = modelconfig.Read(dir)
	// The flag takes a file or the template itself. SGLang's also takes the name of one of its own.
	if own := s.FlagValue("--chat-template"); strings.Contains(own, "{") {
		c.Template = chattemplate.New(own)
	} else if own != "" {
		c.Template = chattemplate.ReadFile(own)
	}

	switch s.FlagValue("--tokenizer-mode") {
	case "mistral":
		c.MistralTokenizer = true
	case "", "auto":
		c.MistralTokenizer = holds(dir, "consolidated*.safetensors") && (holds(dir, "tekken.json") || holds(dir, "tokenizer.model.v*"))
	}
	if c.MistralTokenizer {
		c.Template = ""
	}
	isSentenceTransformer := holds(dir, "modules.json")
	c.Pools = isSentenceTransformer || c.isModel("BertModel", "RobertaModel", "ForMaskedLM", "Classification", "ForRewardModel")
	return c
}

// holds reports whether a folder has a file whose name matches a pattern.
func holds(dir, pattern string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		matches, _ := filepath.Match(pattern, entry.Name())
		return matches
	})
}

// isModel reports whether one of these parts is in the name of the model's class or type. Case and underscores do not count.
func (c Checkpoint) isModel(parts ...string) bool {
	plain := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	names := plain(strings.Join(c.Config.Architectures, " ") + " " + c.Config.ModelType)
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(names, plain(part)) })
}

// Sees reports whether the engine of a launch will take images, as far as the model's files tell.
func (l Launch) Sees() bool {
	limits := strings.ReplaceAll(l.Spec.FlagValue("--limit-mm-per-prompt"), " ", "")
	turnedOff := l.Spec.HasFlag("--language-model-only") || strings.Contains(limits, `"image":0`) ||
		l.Spec.FlagValue("--limit-mm-per-prompt.image") == "0"
	return l.Checkpoint.Config.Vision && !turnedOff
}

// TakesTools reports whether the model's files show that it is made to call tools.
func (l Launch) TakesTools() bool {
	c := l.Checkpoint
	return c.Template.TakesTools() || c.Template == "" && c.family().tools != ""
}

// IgnoresTools reports whether the model's template is known to leave a request's tools out.
func (l Launch) IgnoresTools() bool { return l.Checkpoint.Template != "" && !l.TakesTools() }

// addToProfile adds what the model's files tell of the requests that it takes.
func (l Launch) addToProfile(profile *dialect.Profile) {
	c := l.Checkpoint
	family := c.family()
	profile.Vision = l.Sees()
	switch {
	case c.isModel("SequenceClassification"):
		profile.Task = dialect.Reranking
	case c.Pools:
		profile.Task = dialect.Embedding
	}
	useTemplate(profile, c.Template)
	if family.efforts != nil {
		profile.Efforts = chattemplate.NearestEfforts(family.efforts)
	}
	// A model that always thinks ignores the switch, but the engine's parser would obey it, and leave the reasoning in the text.
	if c.Template.Has("<think>") && !c.Template.SwitchesThinking() && family.match != byModel {
		profile.EffortOnly = true
	}
	if c.MistralTokenizer {
		useMistralTokenizer(profile)
	}
}

func useTemplate(profile *dialect.Profile, template chattemplate.Template) {
	profile.Template = template.Rules()
	profile.Efforts = chattemplate.NearestEfforts(template.EffortLevels())
}

// useMistralTokenizer sets the rules of Mistral's own library, with which vLLM refuses any chat_template_kwargs.
func useMistralTokenizer(profile *dialect.Profile) {
	profile.EffortOnly = true
	profile.Template = dialect.Template{Alternates: true, CallIDs: dialect.NineCharacterIDs}
}
