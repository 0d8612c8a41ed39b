package console

import (
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/tidwall/gjson"

	"launchpad/engine"
	"launchpad/engine/deploy"
	"launchpad/engine/driver"
	"launchpad/internal/admin"
	"launchpad/internal/base/pages"
	"launchpad/web/ui"
)

const modelsPath = pages.Models

func showModels(v *visit) (templ.Component, error) {
	if view := v.c.Query("view"); view == deployView || view == attachView {
		return showDeploy(v)
	}
	pulls := slices.DeleteFunc(lookUp(v, v.service.ModelPulls), func(j deploy.PullJob) bool { return j.State == deploy.PullDone && j.TotalBytes == 0 })
	return modelsPage(v, v.appliance(), pulls), nil
}

var modelsActions = map[string]action{
	deployForm.Action: deployTyped,
	"pull": func(v *visit) (outcome, error) {
		engineName, source, _ := strings.Cut(v.subject(), " ")
		_, err := v.service.PullModel(v.who, source, engineName)
		return notice("The download has begun.", err)
	},
}

func showModel(v *visit) (templ.Component, error) {
	m, err := v.service.ShowModel(v.who, v.c.Param("name"))
	if err != nil {
		return nil, err
	}
	if v.c.Query("view") == replaceView {
		return showDeploy(v)
	}
	logs, err := v.service.ModelLogs(v.who, m.Name, 0)
	return modelPage(v, m, logs), err
}

var modelActions = map[string]action{
	deployForm.Action: deployTyped,
	"restart": func(v *visit) (outcome, error) {
		return notice("The model is restarting.", v.service.RestartModel(v.who, v.c.Param("name")))
	},
	"dismiss-failure": func(v *visit) (outcome, error) {
		return notice("The failed replacement is dismissed.", v.service.DismissFailure(v.who, v.c.Param("name")))
	},
	"make-default": func(v *visit) (outcome, error) {
		return notice("This is now the default model.", v.service.SetDefaultModel(v.who, v.seen(), v.c.Param("name")))
	},
	"remove-model": func(v *visit) (outcome, error) {
		return outcome{next: modelsPath, notice: "Model removed."}, v.service.RemoveModel(v.who, v.seen(), v.c.Param("name"))
	},
}

func stateTone(state engine.State) ui.Tone {
	switch state {
	case engine.StateReady:
		return ui.Good
	case engine.StateFailed:
		return ui.Danger
	case engine.StateStopped, engine.StateUnloaded:
		return ui.Neutral
	}
	return ui.Warning
}

func deploying(m admin.Model) bool { return m.Deployment != nil && !m.Deployment.Stage.Ended() }

// pace is how often a page of some models refreshes itself.
func pace(models ...admin.Model) string {
	if slices.ContainsFunc(models, func(m admin.Model) bool { return deploying(m) || stateTone(m.State) == ui.Warning }) {
		return "brisk"
	}
	return ""
}

var engineTitles = func() map[string]string {
	titles := map[string]string{}
	for _, d := range driver.All() {
		titles[d.Name] = d.Title
	}
	return titles
}()

func known[N int | int64](count N) string {
	if count == 0 {
		return ui.Missing
	}
	return ui.Count(count)
}

// gpuNames says which cards some UUIDs are.
func (v *visit) gpuNames(uuids []string) string {
	names := slices.Clone(uuids)
	for _, d := range v.appliance().GPUs.Devices {
		if i := slices.Index(uuids, d.UUID); i >= 0 {
			names[i] = "GPU " + ui.Count(d.Index)
		}
	}
	return strings.Join(names, ", ")
}

// specLines writes a Spec as the config file would have it.
func specLines(spec engine.Spec) string {
	var lines []string
	gjson.ParseBytes(specJSON(spec)).ForEach(func(key, value gjson.Result) bool {
		lines = append(lines, key.Str+": "+value.Raw)
		return true
	})
	return strings.Join(lines, "\n")
}
