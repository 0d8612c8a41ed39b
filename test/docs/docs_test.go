// Package docs checks the manual against the code.
package docs

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"launchpad/engine"
	"launchpad/internal/app/config"
	"launchpad/test/harness"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// glob lists the repository's files that match the patterns.
func glob(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(filepath.Join(harness.Root(), pattern)) // It fails only for a malformed pattern.
		paths = append(paths, matches...)
	}
	return paths
}

func pages() []string { return glob("*.md", "docs/*.md", "docs/*/*.md") }

// relative is a page's path from the top of the repository.
func relative(page string) string { return strings.TrimPrefix(page, harness.Root()+"/") }

// all returns the first group of every match of pattern.
func all(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// keys lists the settings of a struct as they are written in the file.
func keys(prefix string, of reflect.Type) (found []string) {
	for field := range of.Fields() {
		switch key := field.Tag.Get("mapstructure"); {
		case key == "-" || key == "":
		case field.Type.Kind() == reflect.Struct:
			found = append(found, keys(prefix+key+".", field.Type)...)
		default:
			found = append(found, prefix+key)
		}
	}
	return found
}

func TestTheReferenceHasEverySettingAndNoOther(t *testing.T) {
	for page, of := range map[string]reflect.Type{"configuration.md": reflect.TypeFor[config.Config](), "models.md": reflect.TypeFor[engine.Spec]()} {
		_, table, _ := strings.Cut(read(t, filepath.Join(harness.Root(), "docs", "reference", page)), "\n| Key |")
		table, _, _ = strings.Cut(table, "\n\n")
		described := all("`([^`]+)`", strings.Join(all(`(?m)^\|([^|]*)\|`, table), ""))
		slices.Sort(described)
		inCode := slices.Sorted(slices.Values(keys("", of)))
		if !slices.Equal(described, inCode) {
			t.Errorf("%s describes\n%v, and the code has\n%v", page, described, inCode)
		}
	}
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, page := range pages() {
		for _, link := range all(`\]\(([^):]+)\)`, read(t, page)) {
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.ContainsFunc(all(`(?m)^#+ (.*)`, read(t, target)), func(heading string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-") == anchor
			}) {
				t.Errorf("%s: there is no heading for %s", page, link)
			}
		}
	}
}

func TestEveryCommandAndFlagInTheManualExists(t *testing.T) {
	d := harness.New(t, "")
	helps := map[string]string{}
	for _, page := range pages() {
		for _, line := range all("(?m)(?:^|`|sudo )launchpad ([a-z][^`#|\n]*)", read(t, page)) {
			line, _, _ = strings.Cut(line, " -- ") // what follows is an engine's
			words := strings.Fields(all(`^([a-z][a-z-]*(?: [a-z][a-z-]*)*)`, line)[0])
			command := strings.Join(words, " ")
			if helps[command] == "" {
				helps[command] = d.Run(append(words, "--help")...)
			}
			help := helps[command]
			// An unknown verb gets the help of its group.
			if len(words) > 1 && strings.Contains(help, "Available Commands:") && !strings.Contains(help, "launchpad "+command) {
				t.Errorf("%s: there is no command %q", page, command)
			}
			for _, flag := range all(` (--[a-z-]+)`, line) {
				if !strings.Contains(help, flag) {
					t.Errorf("%s: %q has no flag %s", page, command, flag)
				}
			}
		}
	}
}

func TestEveryConfigInTheManualIsValid(t *testing.T) {
	file := filepath.Join(t.TempDir(), "example.yaml")
	for _, page := range pages() {
		for _, example := range all("(?s)```yaml\n(.*?)```", read(t, page)) {
			if strings.Contains(example, "scrape_configs") { // Prometheus's
				continue
			}
			if err := os.WriteFile(file, []byte(example), 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := config.Load(file); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

// A provider's model with no price is refused under a cost limit, so an example that names one misleads.
func TestEveryProvidersModelInTheManualHasAListPrice(t *testing.T) {
	priced := all(`(?m)^([^,]+),`, read(t, filepath.Join(harness.Root(), "configs", "prices.csv")))
	for _, page := range pages() {
		for _, model := range all(`\b((?:anthropic|openai|gemini)/[a-z][\w.-]*\w)`, read(t, page)) {
			if !slices.Contains(priced, model) {
				t.Errorf("%s: %s has no list price", page, model)
			}
		}
	}
}

func TestTheReadmeLinksToEveryPage(t *testing.T) {
	readme := read(t, filepath.Join(harness.Root(), "README.md"))
	for _, page := range glob("docs/*.md", "docs/*/*.md") {
		if link := "(" + relative(page) + ")"; !strings.Contains(readme, link) {
			t.Errorf("the README has no link to %s", link)
		}
	}
}
