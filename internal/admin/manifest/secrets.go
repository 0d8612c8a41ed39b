package manifest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"launchpad/internal/base/childenv"
	"launchpad/internal/base/problem"
)

var (
	// reference stands for a secret: ${NAME} for a variable, or ${file:PATH} for a file.
	reference = regexp.MustCompile(`^\$\{(?:([A-Za-z_][A-Za-z0-9_]*)|file:(.+))\}$`)
	notInName = regexp.MustCompile(`[^A-Z0-9]+`)
)

// IsReference reports whether a text stands for a secret, and is not the secret itself.
func IsReference(text string) bool { return reference.MatchString(strings.TrimSpace(text)) }

// A secret is one place that holds a secret, or a reference to it.
type secret struct {
	path string
	// variable is what to call it in an export, in any case and with any punctuation.
	variable string
	text     string
}

// replaceSecrets puts what replace returns in each place that holds a secret.
func (m *Manifest) replaceSecrets(replace func(secret) string) {
	for i, p := range m.Providers {
		if p.Key != "" {
			m.Providers[i].Key = replace(secret{Path("providers", p.Name) + ".key", "provider " + p.Name + " key", p.Key})
		}
	}
	for i, model := range m.Models {
		path := Path("models", model.Name)
		if model.APIKey != "" {
			m.Models[i].APIKey = replace(secret{path + ".api_key", "model " + model.Name + " api key", model.APIKey})
		}
		m.Models[i].Env = slices.Clone(model.Env)
		for j, entry := range model.Env {
			name, value, _ := strings.Cut(entry, "=")
			if value != "" && childenv.IsSecret(name) {
				m.Models[i].Env[j] = name + "=" + replace(secret{path + ".env", "model " + model.Name + " " + name, value})
			}
		}
	}
}

// HideSecrets replaces each secret by a reference to a variable of its own, such as ${PROVIDER_ANTHROPIC_KEY}.
// The vendors' usual variables are avoided, since an admin's shell may have a client key in them.
func (m *Manifest) HideSecrets() {
	taken := map[string]bool{}
	m.replaceSecrets(func(s secret) string {
		stem := notInName.ReplaceAllString(strings.ToUpper(s.variable), "_")
		name := stem
		for n := 2; taken[name]; n++ {
			name = fmt.Sprintf("%s_%d", stem, n)
		}
		taken[name] = true
		return "${" + name + "}"
	})
}

// FillSecrets replaces each reference by its secret, from this process's environment or from a file.
// A relative path starts at dir. A reference to a variable that is not set stays, which keeps the stored secret.
func (m *Manifest) FillSecrets(dir string) error {
	var errs []error
	m.replaceSecrets(func(s secret) string {
		value, err := resolve(s.text, dir)
		if err != nil {
			errs = append(errs, problem.Invalid(s.path, "%v", err))
		}
		return value
	})
	return errors.Join(errs...)
}

func resolve(text, dir string) (string, error) {
	match := reference.FindStringSubmatch(strings.TrimSpace(text))
	switch {
	case match == nil && strings.HasPrefix(strings.TrimSpace(text), "$"):
		return "", errors.New("can name a secret only as ${NAME} or ${file:PATH}")
	case match == nil:
		return text, nil
	case match[1] != "":
		if value := strings.TrimSpace(os.Getenv(match[1])); value != "" {
			return value, nil
		}
		return text, nil
	}
	path := match[2]
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	value := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	if value == "" {
		return "", fmt.Errorf("%s is empty", path)
	}
	return value, nil
}
