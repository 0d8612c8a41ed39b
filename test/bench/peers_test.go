package bench

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// proxy is a running gateway in front of the mock.
type proxy struct {
	name, url string
	keys      []string // requests take them in turn
	pid       int
	startUp   time.Duration
	daemon    *harness.Daemon // if it is Launchpad
}

// startLaunchpad runs it as it ships: key check, a blocking cost limit, the fair queue and the durable ledger.
func startLaunchpad(b *testing.B, m *mock, config string) *proxy {
	d := harness.New(b, harness.Attached(m.url)+"    max_concurrency: 1000\n"+config)
	harness.Binary(b)
	began := time.Now()
	d.Launch()
	d.AwaitReady()
	p := &proxy{name: "Launchpad", url: d.URL, pid: d.PID(), startUp: time.Since(began), daemon: d, keys: []string{d.Client("bench")}}
	d.Limit("bench", "month", "1000000")
	return p
}

const nginxConfig = `daemon off; worker_processes auto; pid %[1]s/pid; error_log %[1]s/errors;
worker_rlimit_nofile 16384; events { worker_connections 8192; }
http {
  access_log off; client_body_temp_path %[1]s/body; proxy_temp_path %[1]s/proxy; fastcgi_temp_path %[1]s/f; uwsgi_temp_path %[1]s/u; scgi_temp_path %[1]s/s;
  client_max_body_size 0; keepalive_requests 1000000;
  upstream engine { server %[3]s; keepalive 1024; keepalive_requests 1000000; }
  server {
    listen %[2]s backlog=4096;
    location / { proxy_pass http://engine; proxy_http_version 1.1; proxy_set_header Connection ""; proxy_buffering off; proxy_request_buffering off; }
  }
}`

// startNginx runs the floor: a proxy that only copies bytes.
func startNginx(b *testing.B, m *mock) *proxy {
	dir, address := b.TempDir(), harness.FreeAddress(b)
	config := writeFile(b, dir, "nginx.conf", fmt.Sprintf(nginxConfig, dir, address, strings.TrimPrefix(m.url, "http://")))
	return startPeer(b, "nginx", address, "/health", exec.Command(enginetest.Program(b, "nginx"), "-e", "stderr", "-c", config))
}

// startLiteLLM runs it if it is on PATH, with no database, so with neither keys nor budgets of its own.
func startLiteLLM(b *testing.B, m *mock) *proxy {
	program, err := exec.LookPath("litellm")
	if err != nil {
		return nil
	}
	address := harness.FreeAddress(b)
	host, port, _ := net.SplitHostPort(address)
	config := writeFile(b, b.TempDir(), "litellm.yaml", fmt.Sprintf(`
model_list: [{model_name: coder, litellm_params: {model: hosted_vllm/engine, api_base: "%s/v1", api_key: none}}]
litellm_settings: {telemetry: false, drop_params: true}
general_settings: {master_key: %s}`, m.url, peerKey))
	cmd := exec.Command(program, "--config", config, "--host", host, "--port", port)
	cmd.Env = append(os.Environ(), "LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True",
		"LITELLM_LOCAL_BLOG_POSTS=True", "LITELLM_TELEMETRY=False", "DO_NOT_TRACK=1", "HF_HUB_OFFLINE=1", "LITELLM_LOG=ERROR")
	return startPeer(b, "LiteLLM", address, "/health/liveliness", cmd)
}

const peerKey = "sk-only-for-this-benchmark-on-loopback"

func startPeer(b *testing.B, name, address, health string, cmd *exec.Cmd) *proxy {
	began := time.Now()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() })
	harness.Eventually(b, name+" listens", func() bool {
		resp, err := http.Get("http://" + address + health)
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	})
	return &proxy{name: name, url: "http://" + address, keys: []string{peerKey}, pid: cmd.Process.Pid, startUp: time.Since(began)}
}

func writeFile(b *testing.B, dir, name, text string) string {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}
