package settings

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

var edits = []Edit{Set("new", "top"), Set(int64(7), "a", "b", "n"), Set(nil, "a", "b", "old")}

var jsonCases = map[string][2]string{
	"empty":         {"", "{\n  \"top\": \"new\",\n  \"a\": {\n    \"b\": {\n      \"n\": 7\n    }\n  }\n}\n"},
	"only comments": {"// mine", "// mine\n{\n  \"top\": \"new\",\n  \"a\": {\n    \"b\": {\n      \"n\": 7\n    }\n  }\n}\n"},
	"comments and a trailing comma": {
		"// why\n{\n\t\"a\": {\"b\": {\"n\": /* was */ 1.50}}, // note\n} // end",
		"// why\n{\n\t\"a\": {\"b\": {\"n\": /* was */ 7}}, // note\n\t\"top\": \"new\",\n} // end"},
	"a comment after the last member": {
		"{\n    \"a\": {\"b\": {\"n\": 1}} // note\n}\n",
		"{\n    \"a\": {\"b\": {\"n\": 7}}, // note\n    \"top\": \"new\"\n}\n"},
	"from Windows": {
		"\uFEFF{\r\n  \"a\": {\"b\": {\"n\": 1}}\r\n}\r\n",
		"\uFEFF{\r\n  \"a\": {\"b\": {\"n\": 7}},\r\n  \"top\": \"new\"\r\n}\r\n"},
	"repeated keys": {
		`{"top":1,"top":2,"a":{"b":{"old":1,"n":1,"old":2}}}`,
		`{"top":1,"top":"new","a":{"b":{"n":7}}}`},
	"a removed key's comments": {
		"{\"top\":1,\"a\":{\"b\":{\n  \"n\": 1, // n\n  \"old\": 1\n}}}",
		"{\"top\":\"new\",\"a\":{\"b\":{\n  \"n\": 7 // n\n}}}"},
}

var tomlCases = map[string][2]string{
	"empty": {"", "top = \"new\"\n\n[a.b]\nn = 7\n"},
	"comments": {
		"top='x' # mine\n\n[a.b] # ours\nold = 1\nz = [\n  1, # one\n]\n\n# next\n[c]\ntop = 1\n",
		"top=\"new\" # mine\n\n[a.b] # ours\nz = [\n  1, # one\n]\nn = 7\n\n# next\n[c]\ntop = 1\n"},
	"only tables": {
		"#:schema x\n\n# about c\n[c]\nk = 1",
		"#:schema x\ntop = \"new\"\n\n# about c\n[c]\nk = 1\n\n[a.b]\nn = 7\n"},
	"from Windows": {
		"\uFEFFk = 1\r\n[ \"a\" . 'b' ]\r\nold = 1\r\n",
		"\uFEFFk = 1\r\ntop = \"new\"\r\n[ \"a\" . 'b' ]\r\nn = 7\r\n"},
	"dotted keys":  {"top = 1\n[a]\nb.k = 1\n", "top = \"new\"\n[a]\nb.k = 1\nb.n = 7\n"},
	"inline":       {"top = 1\na = { c = {}, b = { old = 1, k = 2 } }\n", "top = \"new\"\na = { c = {}, b = { k = 2, n = 7 } }\n"},
	"inline above": {"top = 1\na = {}\n", "top = \"new\"\na = {b.n = 7}\n"},
	"a table below": {
		"top = 1\n[a.b.c]\nn = 1\n",
		"top = \"new\"\n[a.b.c]\nn = 1\n\n[a.b]\nn = 7\n"},
	"a string that looks like settings": {
		"s = '''\ntop = 1\n[a.b]\n'''\n",
		"s = '''\ntop = 1\n[a.b]\n'''\ntop = \"new\"\n\n[a.b]\nn = 7\n"},
}

func TestOnlyTheEditedKeysChange(t *testing.T) {
	for format, cases := range map[*Format]map[string][2]string{&JSON: jsonCases, &TOML: tomlCases} {
		for name, c := range cases {
			for _, from := range c { // a second run changes nothing
				if got, err := format.Apply([]byte(from), edits); err != nil || string(got) != c[1] {
					t.Errorf("%s: %q became\n%q, %v; want\n%q", name, from, got, err, c[1])
				}
			}
		}
	}
}

func TestABrokenFileIsLeftAlone(t *testing.T) {
	for _, c := range []struct {
		format         Format
		content, cause string
	}{
		{JSON, "{\n\"a\": 1\n\"b\": 2}", "line 3"},
		{JSON, `{"a":`, "not valid JSON"},
		{JSON, `[]`, "not a JSON object"},
		{JSON, `{"a":"text"}`, "a is not a JSON object"},
		{JSON, "\xff\xfe{\x00}\x00", "UTF-8"},
		{JSON, strings.Repeat(" ", maxFile+1), "8 MiB"},
		{StrictJSON, "{} // note", "comments"},
		{StrictJSON, `{"k":1,}`, "trailing commas"},
		{TOML, "k = 1\nk = 2\n", "line 2"},
		{TOML, "a = 1\n", "a.b.n cannot be set"},
		{TOML, "[[a.b]]\n", "a.b.n cannot be set"},
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "settings")
		must(t, os.WriteFile(path, []byte(c.content), 0o644))
		if _, err := Update(path, c.format, edits); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%.40q: got %v, want %q", c.content, err, c.cause)
		}
		holds(t, path, c.content, 0o644)
		if files, _ := os.ReadDir(dir); len(files) != 1 {
			t.Errorf("%.40q: left %v", c.content, files)
		}
	}
}

func TestUpdateKeepsLinksAndEveryBackupAndIsPrivate(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "dotfile"), filepath.Join(dir, "link")
	must(t, os.WriteFile(target, []byte("k = 0\n"), 0o644))
	must(t, os.Symlink(target, link))
	for _, step := range []struct {
		value  int64
		backup string
	}{{1, target + ".bak"}, {1, ""}, {2, target + ".bak2"}} {
		if backup, err := Update(link, TOML, []Edit{Set(step.value, "k")}); err != nil || backup != step.backup {
			t.Errorf("got the backup %q, %v; want %q", backup, err, step.backup)
		}
	}
	holds(t, target, "k = 2\n", private)
	holds(t, target+".bak", "k = 0\n", private)
	holds(t, target+".bak2", "k = 1\n", private)
}

// An edit that is not refused gives what the same edit gives on the decoded file.
func FuzzEditsMeanWhatTheySay(f *testing.F) {
	for _, c := range jsonCases {
		f.Add(c[0], true)
	}
	for _, c := range tomlCases {
		f.Add(c[0], false)
	}
	f.Fuzz(func(t *testing.T, content string, isJSON bool) {
		format, decode := TOML, toml.Unmarshal
		if isJSON {
			format, decode = JSON, func(text []byte, out any) error {
				text, _ = hujson.Standardize(append(text, '\n'))
				return json.Unmarshal(text, out)
			}
		}
		const value = "\"quoted\" \\ <é>\n\x7f"
		edited, err := format.Apply([]byte(content), []Edit{Set(value, "a", "b", "n"), Set(nil, "a", "b", "old")})
		var want, got map[string]any
		if err != nil || strings.Contains(content, "nan") || decode([]byte(strings.TrimPrefix(content, byteOrderMark)), &want) != nil || want == nil {
			return
		}
		table := want
		for _, key := range []string{"a", "b"} {
			if table[key] == nil {
				table[key] = map[string]any{}
			}
			table = table[key].(map[string]any)
		}
		table["n"] = value
		delete(table, "old")
		if err := decode([]byte(strings.TrimPrefix(string(edited), byteOrderMark)), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q became %q: %v", content, edited, err)
		}
	})
}

func holds(t *testing.T, path, content string, mode os.FileMode) {
	t.Helper()
	got, err := os.ReadFile(path)
	must(t, err)
	info, err := os.Stat(path)
	must(t, err)
	if string(got) != content || info.Mode() != mode {
		t.Errorf("%s has mode %v and holds %.80q", path, info.Mode(), got)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
