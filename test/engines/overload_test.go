//go:build agents

package engines

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
	"launchpad/test/rig"
)

// startBareVLLM starts a vLLM of our own with a cache of 12,000 tokens, on which a prompt of 2,000 takes 16 passes.
func startBareVLLM(t *testing.T) (url string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	url = "http://" + listener.Addr().String()
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	listener.Close()

	cmd := exec.Command(enginetest.Program(t, "vllm"), "serve", AgentModel(t), "--served-model-name", "coder", "--host", host, "--port", port,
		"--enable-prompt-tokens-details", "--max-model-len", "8192", "--max-num-batched-tokens", "128", "--max-num-seqs", "32")
	cmd.Env = append(os.Environ(), VLLMEnv()...)
	cmd.Env = append(cmd.Env, "NOGPU_KV_TOKENS=12000", "NOGPU_STEP_SECONDS=0.03")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	for deadline := time.Now().Add(10 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if resp, err := http.Get(url + "/health"); err == nil {
			resp.Body.Close()
			return url
		}
	}
	t.Fatal("vLLM did not start")
	return ""
}

func TestConversationsThatOverflowVLLMsCacheStayWarmThroughLaunchpad(t *testing.T) {
	url := startBareVLLM(t)
	// This model has a token for each byte, so ten of these conversations are twice its cache.
	load := rig.Load{Developers: 10, LongestPause: 1, Seconds: 30, Conversations: rig.Steady(500)}
	target := rig.Target{URL: url, Speed: 1, Real: true, Instruction: Script("lalalalala")}
	straight := rig.MustReplay(t, load, target)
	d := harness.Start(t, "max_wait: 15s\n"+harness.Attached(url))
	target.URL = d.URL
	target.Keys = rig.NewKeys(d, load.Developers)
	through := rig.MustReplay(t, load, target)

	for name, r := range map[string]rig.Report{"straight": straight, "through Launchpad": through} {
		t.Logf("%s: %.0f turns a minute, %.0f%% of prompts cached, the longest wait %.1f s, fairness %.2f",
			name, r.TurnsPerMinute, 100*r.CacheShare, r.LongestWait, r.Fairness)
	}
	if straight.CacheShare > 0.2 || through.CacheShare < 0.5 {
		t.Error("the cache should thrash only without Launchpad")
	}
}
