package driver

import "testing"

func TestTheCachesSizeIsReadFromEachEnginesMetrics(t *testing.T) {
	const vllm, sglang = "vllm:num_requests_waiting 0\n", "sglang:num_queue_reqs 0\n"
	for name, c := range map[string]struct {
		text    string
		tokens  int64
		hasHost bool
	}{
		"vLLM":             {vllm + `vllm:cache_config_info{block_size="16",kv_cache_size_tokens="8192",kv_offloading_size="None",num_gpu_blocks="9"} 1.0`, 8192, false},
		"an older vLLM":    {vllm + `vllm:cache_config_info{hash_block_size="4",block_size="16",num_gpu_blocks="100"} 1.0`, 1600, false},
		"with offloading":  {vllm + `vllm:cache_config_info{kv_cache_size_tokens="8192",kv_offloading_size="1.5"} 1.0`, 8192, true},
		"no prefix cache":  {vllm + `vllm:cache_config_info{enable_prefix_caching="False",kv_cache_size_tokens="8192"} 1.0`, 0, false},
		"an absurd size":   {vllm + `vllm:cache_config_info{kv_cache_size_tokens="1e300"} 1.0`, 0, false},
		"two tensor ranks": {sglang + "sglang:max_total_num_tokens{tp_rank=\"0\"} 500\nsglang:max_total_num_tokens{tp_rank=\"1\"} 500\n", 500, false},
		"two data ranks":   {sglang + "sglang:max_total_num_tokens{dp_rank=\"0\"} 500\nsglang:max_total_num_tokens{dp_rank=\"1\"} 500\nsglang:hicache_host_total_tokens 9\n", 1000, true},
	} {
		m, err := parseMetrics([]byte(c.text))
		if err != nil || m.CacheTokens != c.tokens || m.HasHostCache != c.hasHost {
			t.Errorf("%s: got %+v: %v", name, m, err)
		}
	}
}
