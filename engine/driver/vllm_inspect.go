package driver

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"image"
	"image/png"
	"maps"
	"slices"

	"launchpad/engine/driver/chattemplate"
)

// inspectVLLM asks the server what the model's files did not tell, as when it is
// attached. It asks once, since an attached server is described every few seconds.
func inspectVLLM(ctx context.Context, c *Client, f *Facts) error {
	if c.Launch.Program != "" {
		f.Profile.MaxStops = vllmMaxStops
	}
	if earlier := c.earlierFacts(f); earlier != nil && earlier.probed {
		f.Profile = earlier.Profile
		f.probed = true
		return nil
	}
	// A proxy may pass on vLLM's list of models, and none of its other routes.
	version, err := c.Ask(ctx, "/version", nil)
	if err != nil || !version.Get("version").Exists() {
		f.probed = err == nil || IsRefusal(err)
		return nil
	}
	probe := &vllmProbe{client: c, model: f.Profile.Model}
	if !c.Launch.Checkpoint.OnDisk {
		f.Profile.Vision = f.Profile.Vision || probe.takesImages(ctx)
		if probe.refusesTemplateArguments(ctx) {
			useMistralTokenizer(&f.Profile)
		}
	}
	if f.Profile.Efforts == nil {
		f.Profile.Efforts = chattemplate.NearestEfforts(probe.effortLevels(ctx))
	}
	learnInfill(ctx, c, f)
	f.probed = !probe.inconclusive
	return nil
}

// A vllmProbe sends a running vLLM small requests, to see which it takes.
type vllmProbe struct {
	client *Client
	model  string
	// inconclusive is true once a request was neither answered nor refused.
	inconclusive bool
}

type fields = map[string]any

// try sends one user message with some more fields. It returns the answer's tokens, and whether the request was taken.
func (p *vllmProbe) try(ctx context.Context, path string, content any, more fields) (tokens string, taken bool) {
	if p.inconclusive {
		return "", false
	}
	request := fields{"model": p.model, "messages": []fields{{"role": "user", "content": content}}}
	maps.Copy(request, more)
	body, _ := json.Marshal(request) // These values cannot fail to marshal.
	answer, err := p.client.Ask(ctx, path, body)
	p.inconclusive = err != nil && !isStatusError(err)
	return answer.Get("tokens").Raw, err == nil
}

func (p *vllmProbe) takesImages(ctx context.Context) bool {
	const side = 224 // Some models refuse a smaller image.
	var file bytes.Buffer
	_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, side, side))) // A buffer takes every write.
	url := "data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes())
	_, taken := p.try(ctx, "/tokenize", []fields{{"type": "image_url", "image_url": fields{"url": url}}}, nil)
	return taken
}

// refusesTemplateArguments asks for one token, because /tokenize does not check them.
func (p *vllmProbe) refusesTemplateArguments(ctx context.Context) bool {
	const path = "/v1/chat/completions"
	if _, taken := p.try(ctx, path, "Hi", fields{"max_tokens": 1, "chat_template_kwargs": fields{"enable_thinking": true}}); taken {
		return false
	}
	_, takenWithout := p.try(ctx, path, "Hi", fields{"max_tokens": 1})
	return takenWithout
}

// effortLevels returns the levels that the model takes, or none if they all give the same prompt.
func (p *vllmProbe) effortLevels(ctx context.Context) []string {
	prompts := map[string]bool{}
	takes := func(level string) bool {
		arguments := fields{"enable_thinking": true, "reasoning_effort": level}
		prompt, taken := p.try(ctx, "/tokenize", "Hi", fields{"chat_template_kwargs": arguments})
		if taken {
			prompts[prompt] = true
		}
		return taken
	}
	candidates := chattemplate.Levels
	if takes("no such level") {
		candidates = chattemplate.UsualLevels
	}
	levels := slices.DeleteFunc(slices.Clone(candidates), func(level string) bool { return !takes(level) })
	if len(prompts) < 2 || p.inconclusive {
		return nil
	}
	return levels
}
