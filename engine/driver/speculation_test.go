package driver

import (
	"strings"
	"testing"

	"launchpad/engine/spec"
	"launchpad/internal/base/problem"
)

// untrustedFlags validates a line that has an engine's name and then its flags.
func untrustedFlags(line string) error {
	words := strings.Fields(line)
	return ValidateUntrusted(spec.Spec{Name: "m", Source: "org/m", Engine: words[0], Args: words[1:]})
}

func TestAnAdministratorCanSetSpeculationAndTheCacheType(t *testing.T) {
	for _, line := range []string{
		`vllm --kv-cache-dtype fp8 --speculative-config {"method":"ngram","num_speculative_tokens":4,"prompt_lookup_max":5}`,
		`vllm --speculative_config={"method":"eagle3","model":"org/draft-1.5B","num_speculative_tokens":3}`,
		`vllm -sc {"method":"mtp"}`,
		`vllm --spec-method draft_model --spec-model org/draft --spec-tokens 3`,
		`sglang --kv-cache-dtype fp8_e4m3 --speculative-algorithm EAGLE3 --speculative-draft-model-path org/draft --speculative-num-steps 3`,
		`llamacpp -ctk q8_0 -ctv q8_0 --spec-type ngram-mod --spec-draft-n-max 16`,
	} {
		if err := untrustedFlags(line); err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestSpeculationCannotNameAFileOrAClass(t *testing.T) {
	for _, line := range []string{
		`vllm --speculative-config {"model":"/srv/draft"}`,
		`vllm --speculative-config {"model":"../org/draft"}`,
		`vllm --speculative-config {"model":"module.Proposer"}`,
		`vllm --speculative-config {"method":"custom_class","model":"org/draft"}`,
		`vllm --speculative-config {"method":"extract_hidden_states"}`,
		`vllm --speculative-config {"model":"org/draft","m\u006fdel":"/srv/draft"}`,
		`vllm --speculative-config {"draft_load_config":{"load_format":"pt"}}`,
		`vllm --speculative-config {"model":"/srv/draft"} --speculative-config {"method":"mtp"}`,
		`vllm --speculative-config {"method":"mtp"`,
		`vllm --speculative-config draft.json`,
		`vllm --speculative-config`,
		`vllm --speculative-config.model /srv/draft`,
		`vllm --spec-model=/srv/draft`,
		`vllm --spec-tokens --trust-remote-code`,
		`sglang --speculative-draft-model-path /srv/draft`,
		`sglang --speculative-token-map map.pt`,
		`sglang --spec-type ngram-mod`,
		`llamacpp --spec-draft-model draft.gguf`,
		`llamacpp --lookup-cache-dynamic cache.bin`,
	} {
		if err := untrustedFlags(line); !problem.Is(err, problem.KindInvalid) {
			t.Errorf("%s: got %v, want a refusal", line, err)
		}
	}
}
