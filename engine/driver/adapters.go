package driver

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"launchpad/engine/spec"
)

// Adapter is a LoRA adapter that an engine has beside its model.
type Adapter struct {
	// Name is the name that clients ask for.
	Name string
	// Model and Fields take the place of those in the model's Profile.
	Model, Fields string
}

// maxAdapters bounds what is read of an engine's list.
const maxAdapters = 1024

func (f *Facts) addAdapter(a Adapter) {
	isNew := !slices.ContainsFunc(f.Adapters, func(other Adapter) bool { return other.Name == a.Name })
	if isNew && len(f.Adapters) < maxAdapters && (spec.Spec{Name: a.Name}).CheckName() == nil {
		f.Adapters = append(f.Adapters, a)
	}
}

// isAdapter reports whether an entry of /v1/models is an adapter of another.
func isAdapter(entry gjson.Result) bool { return entry.Get("parent").Str != "" }

// addListedAdapters adds the entries of /v1/models that name the model as their parent, as vLLM's and SGLang's do.
func (f *Facts) addListedAdapters(entries []gjson.Result) {
	for _, entry := range entries {
		name := entry.Get("id").Str
		if entry.Get("parent").Str != f.Profile.Model || name == f.Profile.Model {
			continue
		}
		adapter := Adapter{Name: name, Model: name}
		if f.Server.Name == SGLang { // Under the adapter's own name, it answers without the adapter.
			adapter.Model = f.Profile.Model + ":" + name
		}
		f.addAdapter(adapter)
	}
}

// addLlamaAdapters names each of llama-server's adapters after its file. Every request then
// says which it wants: one that does not gets them all, on a cache that another may have filled.
func addLlamaAdapters(ctx context.Context, c *Client, f *Facts) error {
	list, err := c.Ask(ctx, "/lora-adapters", nil)
	if err != nil || !list.IsArray() {
		return err
	}
	var baseScales []string
	for _, entry := range list.Array() {
		id := entry.Get("id").Int()
		f.addAdapter(Adapter{Name: adapterOfFile(entry.Get("path").Str), Model: f.Profile.Model, Fields: fmt.Sprintf(`"lora":[{"id":%d,"scale":1}]`, id)})
		scale := entry.Get("scale").Float()
		if c.Launch.Spec.HasFlag("--lora-init-without-apply") { // llama-server itself ignores the flag.
			scale = 0
		}
		baseScales = append(baseScales, fmt.Sprintf(`{"id":%d,"scale":%g}`, id, scale))
	}
	if len(baseScales) > 0 {
		f.Profile.Fields = `"lora":[` + strings.Join(baseScales, ",") + "]"
	}
	return nil
}

func adapterOfFile(path string) string { return strings.TrimSuffix(filepath.Base(path), ".gguf") }

// ExpectedAdapters names the adapters that a model's args give it, for the time before its engine can be asked.
func ExpectedAdapters(s spec.Spec) (names []string) {
	var flag string
	for _, arg := range s.Args {
		if isFlag(arg) {
			flag = spec.FlagName(arg)
			_, arg, _ = strings.Cut(arg, "=")
		}
		switch {
		case arg == "":
		case flag == "--lora":
			for path := range strings.SplitSeq(arg, ",") {
				names = append(names, adapterOfFile(path))
			}
		case flag != "--lora-modules" && flag != "--lora-paths":
		case strings.HasPrefix(arg, "{"):
			names = append(names, gjson.Get(arg, "name").Str+gjson.Get(arg, "lora_name").Str)
		default:
			name, _, _ := strings.Cut(arg, "=")
			names = append(names, name)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return (spec.Spec{Name: name}).CheckName() != nil })
}
