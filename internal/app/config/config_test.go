package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func loadText(t *testing.T, text string) (*Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "box.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

const oneModel = "models:\n  - {name: m, engine: attached, url: 'http://127.0.0.1:1'}\n"

func TestValuesArriveAsTheyWereWritten(t *testing.T) {
	c, err := loadText(t, "\ufeff"+strings.ReplaceAll(`
timezone: Asia/Tokyo
pricing:
  hosted_defaults: {input_per_million: 0.123456789012345}
response_cache: {enabled: no, ttl: 60m}
models:
  - name: Acme/Coder-2.5
    engine: vllm
    source: Qwen/Qwen3-Coder-30B-A3B-Instruct
    args: [--temp, 1.0, --seed, 010, --flag, true]
    env: [HF_HOME=/srv/hf]
    vision: yes
    context_tokens: 32768
`, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	m := c.Models[0]
	if m.Name != "Acme/Coder-2.5" || !m.Vision || m.ContextTokens != 32768 || m.Env[0] != "HF_HOME=/srv/hf" ||
		!slices.Equal(m.Args, []string{"--temp", "1.0", "--seed", "010", "--flag", "true"}) {
		t.Errorf("got %+v", m)
	}
	if c.HostedRates.CacheRead.String() != "0.0123456789012345" || c.Zone.String() != "Asia/Tokyo" || c.StarterModel {
		t.Errorf("got %+v", c)
	}
}

func TestVariablesOverruleTheFile(t *testing.T) {
	t.Setenv("LAUNCHPAD_LISTEN", "127.0.0.1:9")
	t.Setenv("LAUNCHPAD_PRICING_HOSTED_DEFAULTS_OUTPUT_PER_MILLION", "2")
	t.Setenv("LAUNCHPAD_DRAIN_TIMEOUT", "7s")
	t.Setenv("LAUNCHPAD_TLS_BEHIND_PROXY", "true")
	t.Setenv("LAUNCHPAD_ADMIN_TOKEN", "secret")
	c, err := loadText(t, "listen: 127.0.0.1:1\n"+oneModel)
	if err != nil || c.Listen != "127.0.0.1:9" || c.HostedRates.Output.String() != "2" || c.DrainTimeout != 7*time.Second || !c.TLS.BehindProxy || c.AdminToken != "secret" {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestAMistakeNamesTheFileAndTheKey(t *testing.T) {
	for text, want := range map[string]string{
		"lisen: 127.0.0.1:1":                              "lisen: no such setting",
		"modles: []":                                      "modles: no such setting",
		"lisen:":                                          "lisen: no such setting",
		"respons_cache: {}":                               "respons_cache: no such setting",
		"listen: a\n---\nlisen: b":                        "line 3: a second document",
		"listen:127.0.0.1:1":                              "a space after the colon",
		"state_dir: $HOME/x":                              "not expanded",
		"models: [{context_tokens: 32k}]":                 `models[0].context_tokens: "32k" is not a whole number`,
		"backups: {every: 7d}":                            `backups.every: "7d" is not a duration in s, m or h`,
		"drain_timeout: 30":                               `drain_timeout: "30" is not a duration`,
		"provider_drain: -1s":                             `provider_drain: "-1s" is not a duration`,
		"tls: true":                                       "tls: must hold settings",
		"models: [coder]":                                 "models[0]: must hold settings",
		"tls: {behind_proxy: maybe}":                      "neither true nor false",
		"tls:\n\tbehind_proxy: true":                      "not tabs",
		"tls: {cert_file: $X, key_file: k}":               "tls.cert_file: variables are not expanded",
		"listen: ':1'\npublic_url: http://box":            "public_url: must begin with https://",
		"listen: 8400":                                    "listen:",
		"timezone: Mars/Olympus":                          "timezone:",
		"drain_timeout: soon":                             "drain_timeout:",
		"listen: a\nlisten: b":                            `"listen" already defined`,
		"listen: [":                                       "line 1",
		"tls: {cert_file: a}":                             "tls:",
		"public_url: example.com":                         "public_url:",
		"models: {coder: {}}":                             "models: must be a list",
		"pricing: {hosted_defaults: {input_per_mill: 1}}": "pricing.hosted_defaults.input_per_mill: no such setting",
		"pricing: {hosted_defaults: {input_per_million: -1}}":         "pricing.hosted_defaults.input_per_million: -1 is negative",
		"models: [{name: m, engine: vllm, sorce: x}]":                 "models[0].sorce: no such setting",
		"models: [{name: m, engine: vlm, source: x}]":                 "models[0].engine:",
		"models: [{name: m, engine: vllm, source: x, args: --a --b}]": "models[0].args: must be a list",
		oneModel + "default_model: n":                                 "default_model:",
		oneModel + oneModel[8:]:                                       "models[1].name:",
		oneModel + strings.Replace(oneModel[8:], "m,", "n,", 1):       "default_model: is required",
	} {
		if _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), "box.yaml: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestOnlyLoopbackIsServedInTheClear(t *testing.T) {
	for text, want := range map[string]bool{
		"": false, "listen: localhost:1": false, "listen: '[::1]:1'": false,
		"listen: ':1'": true, "listen: 0.0.0.0:1": true, "listen: gpu.example.com:1": true,
		"listen: ':1'\ntls: {behind_proxy: true}": false, "tls: {cert_file: a, key_file: b}": true,
	} {
		if c, err := loadText(t, text); err != nil || c.UsesTLS() != want {
			t.Errorf("%q: %v; want TLS %v", text, err, want)
		}
	}
}

func TestEveryPathCanStartAtHome(t *testing.T) {
	t.Setenv("HOME", "/home/op")
	c, err := loadText(t, "state_dir: ~/s\nbackups: {dir: '~'}\ntls: {cert_file: ~/c, key_file: ~/k}")
	if err != nil || c.StateDir != "/home/op/s" || c.Backups.Dir != "/home/op" || c.TLS != (TLS{CertFile: "/home/op/c", KeyFile: "/home/op/k"}) {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestOnlyTheChangesThatAReloadMissesNeedARestart(t *testing.T) {
	running, _ := loadText(t, "")
	next, err := loadText(t, oneModel+"max_in_flight_mb: 64\nprovider_drain: 1s\nresponse_cache: {enabled: 1}")
	if err != nil {
		t.Fatal(err)
	}
	if got := running.NeedsRestart(next); !slices.Equal(got, []string{"max_in_flight_mb", "provider_drain"}) {
		t.Error(got)
	}
}

func TestTheExampleIsValid(t *testing.T) {
	if _, err := Load("../../../configs/launchpad.yaml"); err != nil {
		t.Error(err)
	}
}

func TestEachBadVariableIsNamed(t *testing.T) {
	for variable, value := range map[string]string{
		"LAUNCHPAD_BACKUPS_KEEP":                              "0",
		"LAUNCHPAD_BACKUPS_EVERY":                             "soon",
		"LAUNCHPAD_MAX_IN_FLIGHT_MB":                          "lots",
		"LAUNCHPAD_PRICING_HOSTED_DEFAULTS_INPUT_PER_MILLION": "-1",
	} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable, value)
			if _, err := loadText(t, oneModel); err == nil || !strings.HasPrefix(err.Error(), variable+": ") {
				t.Error(err)
			}
		})
	}
}

func TestAMistakeInTheFileIsNotBlamedOnAVariable(t *testing.T) {
	t.Setenv("LAUNCHPAD_URL", "http://127.0.0.1:8400")
	t.Setenv("LAUNCHPAD_YAML", "x")
	t.Setenv("LAUNCHPAD_DRAIN_TIMEOUT", "5s")
	for _, text := range []string{"url: x", "listen: [", "drain_timeout: soon"} {
		if _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), "box.yaml: ") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestABadVariableIsNotBlamedOnTheFile(t *testing.T) {
	t.Setenv("LAUNCHPAD_TIMEZONE", "Mars")
	if _, err := loadText(t, "---\n"+oneModel+"---\n"); err == nil || !strings.HasPrefix(err.Error(), "LAUNCHPAD_TIMEZONE: ") {
		t.Error(err)
	}
}
