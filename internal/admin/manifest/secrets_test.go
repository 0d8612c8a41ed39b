package manifest_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"launchpad/internal/admin/manifest"
)

func read(t *testing.T, text string) *manifest.Manifest {
	t.Helper()
	m, err := manifest.Read([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func keys(m *manifest.Manifest) (all []string) {
	for _, p := range m.Providers {
		all = append(all, p.Key)
	}
	for _, model := range m.Models {
		all = append(all, model.Env...)
	}
	return all
}

func TestEachSecretGetsAVariableOfItsOwn(t *testing.T) {
	m := read(t, `
providers: [{name: a-b, key: one}, {name: a.b, key: two}, {name: open}]
models: [{name: org/m, env: [HF_TOKEN=three, OMP_NUM_THREADS=4]}]`)
	m.HideSecrets()
	want := []string{"${PROVIDER_A_B_KEY}", "${PROVIDER_A_B_KEY_2}", "", "HF_TOKEN=${MODEL_ORG_M_HF_TOKEN}", "OMP_NUM_THREADS=4"}
	if got := keys(m); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSecretsComeFromVariablesAndFiles(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "b.key"), []byte("\ufefffrom-file\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("A_KEY", "from-variable")
	m := read(t, `
providers: [{name: a, key: "${A_KEY}"}, {name: b, key: "${file:b.key}"}, {name: c, key: "${NOT_SET_HERE}"}]
models: [{name: m, env: ["HF_TOKEN=${A_KEY}"]}]`)
	if err := m.FillSecrets(dir); err != nil {
		t.Fatal(err)
	}
	if got := keys(m); !slices.Equal(got, []string{"from-variable", "from-file", "${NOT_SET_HERE}", "HF_TOKEN=from-variable"}) {
		t.Errorf("got %q", got)
	}
	for key, why := range map[string]string{"${file:missing}": "no such file", "$A_KEY": "only as ${NAME}", "${A_KEY:-x}": "only as ${NAME}"} {
		err := read(t, `providers: [{name: a, key: "`+key+`"}]`).FillSecrets(dir)
		if err == nil || !strings.Contains(err.Error(), why) || !strings.Contains(err.Error(), `providers["a"].key`) {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

func TestAnyNameComesBackAsItWasWritten(t *testing.T) {
	for _, name := range []string{"null", "~", "no", "007", "1e3", "<<", "a: b", "#x", "- y", "*z", "名前", `"q"`, "2027-01-01", "${HOME}", "\ufffe"} {
		var file strings.Builder
		written := manifest.Manifest{Version: manifest.Version, Clients: []manifest.Client{{Name: name, Models: []string{name}}}}
		if err := written.Write(&file); err != nil {
			t.Fatal(err)
		}
		if got := read(t, file.String()).Clients[0]; got.Name != name || !slices.Equal(got.Models, []string{name}) {
			t.Errorf("%q came back as %+v", name, got)
		}
	}
}
