package weights

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"launchpad/engine/weights/hub"
	"launchpad/engine/weights/hub/hubtest"
)

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
			t.Fatalf("cannot write %s", path)
		}
	}
	return dir
}

func source(t *testing.T, name string, format hub.Format) Source {
	return Source{StateDir: t.TempDir(), Name: name, Format: format, LookupEnv: func(string) (string, bool) { return "", false }}
}

func TestOnlyWholeWeightsPassForWeights(t *testing.T) {
	tiny, err := os.ReadFile("../../testdata/tiny.gguf")
	if err != nil {
		t.Fatal(err)
	}
	const header = `{"__metadata__":{"format":"pt"},"w":{"dtype":"U8","shape":[4],"data_offsets":[0,4]}}`
	tensors := string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)))) + header + "1234"
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"
	type files = map[string]string
	for name, c := range map[string]struct {
		format hub.Format
		files  files
		path   string
		want   string
	}{
		"GGUF":             {hub.GGUF, files{"m.gguf": string(tiny)}, "", ""},
		"text as GGUF":     {hub.GGUF, files{"notes.txt": "hello"}, "notes.txt", "is not a GGUF file"},
		"an empty GGUF":    {hub.GGUF, files{"m.gguf": ""}, "", "is not a GGUF file"},
		"half a GGUF":      {hub.GGUF, files{"m.gguf": string(tiny[:len(tiny)/2])}, "m.gguf", "is cut short"},
		"one shard of two": {hub.GGUF, files{"m-00001-of-00002.gguf": string(tiny)}, "", "lacks one of its shards"},
		"safetensors":      {hub.Safetensors, files{"config.json": "{}", "m.safetensors": tensors}, "", ""},
		"Mistral's":        {hub.Safetensors, files{"params.json": "{}", "consolidated.safetensors": tensors}, "", ""},
		"PyTorch's":        {hub.Safetensors, files{"config.json": "{}", "pytorch_model.bin": "x"}, "", ""},
		"text as a folder": {hub.Safetensors, files{"notes.txt": "hello"}, "notes.txt", "needs the model's folder"},
		"an empty folder":  {hub.Safetensors, files{}, "", "has no config.json"},
		"no weights":       {hub.Safetensors, files{"config.json": "{}"}, "", "has no safetensors"},
		"text as tensors":  {hub.Safetensors, files{"config.json": "{}", "m.safetensors": "hello, world"}, "", "is not a safetensors file"},
		"a byte short":     {hub.Safetensors, files{"config.json": "{}", "m.safetensors": tensors[:len(tensors)-1]}, "", "is cut short"},
		"half a header":    {hub.Safetensors, files{"config.json": "{}", "m.safetensors": tensors[:20]}, "", "is cut short"},
		"an LFS pointer":   {hub.Safetensors, files{"config.json": "{}", "m.safetensors": pointer}, "", "git lfs pull"},
		"a missing shard": {hub.Safetensors, files{"config.json": "{}", "1.safetensors": tensors,
			"model.safetensors.index.json": `{"weight_map":{"a":"1.safetensors","b":"2.safetensors"}}`}, "", "2.safetensors is missing"},
	} {
		err := source(t, filepath.Join(folder(t, c.files), c.path), c.format).CheckPath()
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWeightsThatAreThereTwiceCountOnce(t *testing.T) {
	files := map[string]string{"config.json": "{}", "params.json": "{}", "consolidated.safetensors": "12345", "a.safetensors": "12", "b.safetensors": "34"}
	hubtest.Serve(t, hubtest.Repos{"org/m": files})
	for options, want := range map[hub.Options]uint64{{PreferConsolidated: true}: 5, {}: 4} {
		s := source(t, "org/m", hub.Safetensors)
		s.Options = options
		size, err := s.SizeOnHub(t.Context())
		if onDisk := SafetensorsBytes(folder(t, files), options); err != nil || size.Weights != want || size.Download != int64(want)+4 || onDisk != want {
			t.Errorf("%+v: %+v on the hub and %d on disk: %v", options, size, onDisk, err)
		}
	}
}

func TestMetadataComesWithoutTheWeightsAndThenWithoutTheHub(t *testing.T) {
	server := hubtest.Serve(t, hubtest.Repos{"org/m": {"config.json": "{}", "chat_template.jinja": "t", "m.safetensors": "w"}})
	s := source(t, "org/m", hub.Safetensors)
	dir, err := s.Metadata(t.Context())
	if entries, _ := os.ReadDir(dir); err != nil || len(entries) != 2 {
		t.Fatalf("pulled %v: %v", entries, err)
	}
	if _, ok := s.Local(); ok {
		t.Error("the model counts as pulled")
	}
	server.Close()
	if again, err := s.Metadata(t.Context()); again != dir {
		t.Errorf("offline: %q, %v", again, err)
	}

	home := folder(t, map[string]string{"hub/models--org--other/refs/main": "abc\n", "hub/models--org--other/snapshots/abc/config.json": "{}"})
	t.Setenv("HF_HOME", home)
	t.Setenv("HF_HUB_CACHE", "")
	if dir, err := source(t, "org/other", hub.Safetensors).Metadata(t.Context()); !strings.HasSuffix(dir, "snapshots/abc") {
		t.Errorf("from the engine's cache: %q, %v", dir, err)
	}
}
