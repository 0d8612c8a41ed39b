package manifest

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"launchpad/internal/base/problem"
	"launchpad/internal/base/yamlfile"
	"launchpad/internal/route"
)

// MaxBytes bounds a file.
const MaxBytes = 16 << 20

// Read parses a file. It refuses a key that is not a setting.
func Read(data []byte) (*Manifest, error) {
	if len(data) > MaxBytes {
		return nil, problem.Invalid("", "the file is over %s", humanize.IBytes(MaxBytes))
	}
	settings, err := yamlfile.Parse(data)
	if err != nil {
		return nil, problem.Invalid("", "%v", err)
	}
	if len(settings) == 0 {
		return nil, problem.Invalid("", `the file has no settings; "launchpad export" writes one to start from`)
	}
	emptyBlankSections(settings)
	m := &Manifest{Version: Version}
	if settings["auto_routing"] != nil {
		m.AutoRouting = new(route.DefaultAuto())
	}
	err = yamlfile.Decode(settings, "json", m)
	if m.Version != Version {
		return nil, problem.Invalid("version", "is %d, and this release reads only version %d", m.Version, Version)
	}
	if _, isProblem := errors.AsType[*problem.Error](err); err != nil && !isProblem {
		err = problem.Invalid("", "%v", err)
	}
	if err != nil {
		return nil, err
	}
	return m, m.checkEntries()
}

// emptyBlankSections reads a heading with nothing under it as an empty section, and not as one that was left out.
func emptyBlankSections(settings map[string]any) {
	for key, value := range settings {
		if value != nil {
			continue
		}
		switch key {
		case "version":
		case "default_model":
			settings[key] = ""
		case "policy", "default_policy", "auto_routing":
			settings[key] = map[string]any{}
		default:
			settings[key] = []any{}
		}
	}
}

const heading = `Launchpad's settings. "launchpad apply FILE" puts them in force, and --dry-run shows the difference first.`

// Write writes the manifest as YAML. The same settings always give the same bytes.
func (m *Manifest) Write(w io.Writer) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	root := nodeOf(gjson.ParseBytes(data))
	root.HeadComment = heading
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	return errors.Join(encoder.Encode(root), encoder.Close())
}

// oldBooleans are read as true or false by tools that follow YAML 1.1, unless they are quoted.
var oldBooleans = []string{"y", "n", "yes", "no", "on", "off"}

// nodeOf keeps the order of an object's keys. A list of plain values goes on one line.
func nodeOf(value gjson.Result) *yaml.Node {
	switch {
	case value.IsObject():
		node := &yaml.Node{Kind: yaml.MappingNode}
		for key, child := range value.ForEach {
			node.Content = append(node.Content, nodeOf(key), nodeOf(child))
		}
		return node
	case value.IsArray():
		node := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for _, child := range value.Array() {
			node.Content = append(node.Content, nodeOf(child))
			if child.IsObject() {
				node.Style = 0
			}
		}
		return node
	case value.Type == gjson.String:
		node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value.Str}
		if slices.Contains(oldBooleans, strings.ToLower(value.Str)) {
			node.Style = yaml.DoubleQuotedStyle
		}
		return node
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: value.Raw}
}
