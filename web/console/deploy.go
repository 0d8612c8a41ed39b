package console

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/dustin/go-humanize"
	"github.com/kballard/go-shellquote"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/engine/spec"
	"launchpad/internal/admin"
	"launchpad/internal/base/pages"
	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
	"launchpad/quota"
	"launchpad/web/ui"
)

// The views of the one form that deploys a model.
const (
	deployView = "deploy"
	attachView = "attach"
	// replaceView is a view of a model's own page.
	replaceView = "replace"
)

// inForce asks the form to start from the settings that serve, and not from those of a failed replacement.
const inForce = "current"

var deployForm = ui.Form{Action: "deploy"}

// deployPath opens the form with some fields filled in.
func deployPath(name, source, engineName string) string {
	return address(modelsPath, nil, "view", deployView, "name", name, "source", source, "engine", engineName)
}

// A draft is what the form starts from.
type draft struct {
	engine.Spec
	replaces bool
	revision setting.Revision
	// retries is true if the Spec is that of a replacement which failed.
	retries bool
}

func (v *visit) draft() (draft, error) {
	name := v.c.Param("name")
	switch {
	case name == "" && v.c.Query("view") == attachView:
		return draft{Spec: engine.Spec{Engine: driver.Attached}}, nil
	case name == "":
		return draft{Spec: engine.Spec{Name: v.c.Query("name"), Source: v.c.Query("source"), Engine: v.c.Query("engine")}}, nil
	}
	m, err := v.service.ShowModel(v.who, name)
	if m.FileOwned {
		err = problem.Conflict("", "the config file declares %s; change it there and reload", name)
	}
	if m.FailedSpec != nil && v.c.Query("from") != inForce {
		return draft{Spec: *m.FailedSpec, replaces: true, retries: true, revision: m.Revision}, err
	}
	return draft{Spec: m.Spec, replaces: true, revision: m.Revision}, err
}

func showDeploy(v *visit) (templ.Component, error) {
	if err := v.who.Check(admin.Change); err != nil {
		return messagePage("Not allowed", ui.Sentence(err.Error())), nil
	}
	d, err := v.draft()
	return deployPage(v, d), err
}

// deployTyped deploys only what the administrator has seen the preview of, and otherwise shows that.
func deployTyped(v *visit) (outcome, error) {
	key, err := v.typedKey("api_key")
	if err != nil {
		return outcome{}, err
	}
	d, err := v.draft()
	if err != nil {
		return outcome{}, err
	}
	spec, err := v.typedSpec(d, key)
	if err != nil {
		return outcome{}, err
	}
	if _, err := v.service.ShowModel(v.who, spec.Name); err == nil && !d.replaces {
		return outcome{}, problem.Conflict("name", "a model named %s exists; choose another name, or open that model to replace it", spec.Name)
	}
	// A preview would show the form again with the new revision, so a stale one is refused before that.
	if err := v.seen().Check(d.revision); err != nil {
		return outcome{}, err
	}
	ctx := v.c.Request.Context()
	if spec.Engine == driver.Attached {
		m, err := v.service.AttachModel(ctx, v.who, v.seen(), spec)
		return outcome{next: pages.Model(m.Name)}, err
	}
	if v.form("previewed") != digest(spec) {
		preview, err := v.service.PreviewModel(ctx, v.who, spec)
		return outcome{refused: &ui.Refusal{Values: v.c.Request.PostForm}, reveal: fitPreview(v, preview, digest(spec), d.replaces)}, err
	}
	m, err := v.service.DeployModel(ctx, v.who, v.seen(), spec)
	return outcome{next: pages.Model(m.Name)}, err
}

var (
	gigabytesUnit = regexp.MustCompile(`(?i)\s*g(i?b)?\s*$`)
	notInName     = regexp.MustCompile(`[^a-z0-9._-]+`)
)

// typedSpec lays the form over a draft, which keeps the settings that the form has no field for.
func (v *visit) typedSpec(d draft, key *string) (spec engine.Spec, err error) {
	number := func(dimension quota.Dimension, field, typed, want string) float64 {
		typed = strings.TrimSpace(typed)
		if typed == "" || typed == "0" {
			return 0
		}
		n, fault := dimension.ParseAmount(field, typed)
		if fault != nil {
			err = cmp.Or(err, problem.Invalid(field, "must be %s, or left blank", want))
		}
		// The bound keeps the number an int, and is past every limit that a Spec has.
		return min(n.InexactFloat64(), 1<<31)
	}
	count := func(field string) int { return int(number(quota.Tokens, field, v.form(field), "a whole number")) }
	gigabytes := func(field string) float64 {
		gb := number(quota.Cost, field, gigabytesUnit.ReplaceAllString(v.form(field), ""), "a number of gigabytes, such as 24")
		if strings.HasSuffix(strings.ToLower(strings.TrimSpace(v.form(field))), "gib") {
			return math.Round(gb*humanize.GiByte/1e6) / 1e3
		}
		return gb
	}

	spec = d.Spec
	spec.Source = strings.TrimSpace(v.form("source"))
	spec.Vision = v.form("vision") != ""
	spec.SkipToolCheck = v.form("skip_tool_check") != ""
	spec.ContextTokens = int64(count("context_tokens"))
	spec.MaxConcurrency = count("max_concurrency")
	if !d.replaces {
		spec.Name = cmp.Or(strings.TrimSpace(v.form("name")), nameFor(spec.Source))
	}
	if spec.Engine == driver.Attached {
		spec.URL = v.form("url")
		spec.APIKey = *cmp.Or(key, &d.APIKey)
		if spec.Name == "" {
			return spec, problem.Invalid("name", "is required")
		}
		return spec, err
	}
	if spec.Source == "" {
		return spec, problem.Invalid("source", "is required")
	}
	spec.Engine = v.form("engine")
	spec.Replicas = count("replicas")
	spec.GPUs = count("gpus")
	spec.MemoryGB = gigabytes("memory_gb")
	spec.HostCacheGB = nil
	if strings.TrimSpace(v.form("host_cache_gb")) != "" {
		spec.HostCacheGB = new(gigabytes("host_cache_gb"))
	}
	spec.Devices = typedList(v.form("devices"))
	spec.Env = nil
	for line := range strings.Lines(v.form("env")) {
		line = strings.TrimSpace(line)
		if line != "" {
			spec.Env = append(spec.Env, strings.TrimPrefix(line, "export "))
		}
	}
	if fault := spec.IdleUnload.UnmarshalText([]byte(v.form("idle_unload"))); fault != nil {
		return spec, problem.Invalid("idle_unload", "%v", fault)
	}
	args, fault := shellquote.Split(strings.ReplaceAll(v.form("args"), "\r", ""))
	if fault != nil {
		return spec, problem.Invalid("args", "cannot be read: a quote is not closed, or a backslash ends them")
	}
	spec.Args = args
	return spec, err
}

// nameFor makes a model's name from its source.
func nameFor(source string) string {
	base, _, _ := strings.Cut(path.Base(source), ":")
	return strings.Trim(notInName.ReplaceAllString(strings.TrimSuffix(strings.ToLower(base), ".gguf"), "-"), "._-")
}

// typedList splits words that are set apart by commas or white space.
func typedList(typed string) []string { return strings.Fields(strings.ReplaceAll(typed, ",", " ")) }

// blankZero writes a setting for which 0 means that it is left out.
func blankZero[N int | int64 | float64](n N) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatFloat(float64(n), 'f', -1, 64)
}

func idleText(idle spec.Duration) string {
	if idle == 0 {
		return ""
	}
	return time.Duration(idle).String()
}

func strategyText(p admin.ModelPreview) string {
	return map[engine.Strategy]string{
		engine.StrategyUpdate:  "No engine has to start or stop.",
		engine.StrategyStart:   "It takes traffic once it has passed a smoke test.",
		engine.StrategyOverlap: "The old engines serve until the new ones have passed a smoke test.",
		engine.StrategySwap:    "The old engines stop first, and requests wait until the new ones have loaded. If those fail, the old ones start again.",
	}[p.Strategy]
}

// digest tells whether a Spec is the one that was previewed.
func digest(spec engine.Spec) string { return fmt.Sprintf("%.8x", sha256.Sum256(specJSON(spec))) }

func specJSON(spec engine.Spec) []byte {
	data, _ := json.Marshal(spec) // A Spec is plain data.
	return data
}
