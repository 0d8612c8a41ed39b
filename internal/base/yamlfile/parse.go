// Package yamlfile reads a file of settings that a person has written, and says what is wrong with it in their terms.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"go.yaml.in/yaml/v3"
)

var tabIndent = regexp.MustCompile(`(?m)^ *\t+[^#\s]`)

// Parse returns the settings of a YAML file, which may hold one document and any number of empty ones.
func Parse(data []byte) (map[string]any, error) {
	var settings map[string]any
	documents := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		err := documents.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return settings, nil
		case err != nil && tabIndent.Match(data):
			return nil, fmt.Errorf("%w; indent with spaces, not tabs", err)
		case err != nil:
			return nil, err
		}
		root := document.Content[0]
		switch {
		case root.Tag == "!!null":
			continue
		case settings != nil:
			return nil, fmt.Errorf("line %d: a second document starts here; remove the --- before it", root.Line)
		case root.Kind != yaml.MappingNode:
			return nil, fmt.Errorf(`line %d: expected "key: value", with a space after the colon`, root.Line)
		}
		keepAsWritten(&document)
		if err := document.Decode(&settings); err != nil {
			return nil, err
		}
	}
}

// keepAsWritten makes every value text, so that no rate passes through a
// float and an engine's arguments reach it as they were typed.
func keepAsWritten(n *yaml.Node) {
	if n.Kind == yaml.ScalarNode && n.Tag != "!!null" && n.Tag != "!!merge" {
		n.Tag = "!!str"
	}
	for _, child := range n.Content {
		keepAsWritten(child)
	}
}
