//go:build drill

package drill

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// host runs a real llama-server in a network namespace of its own, and returns its address and a way to cut its cable.
func host(t *testing.T, n int) (url string, unplug func()) {
	name := fmt.Sprintf("lp%d-%d", os.Getpid(), n)
	ip := func(format string, args ...any) {
		if out, err := exec.Command(enginetest.Program(t, "ip"), strings.Fields(fmt.Sprintf(format, args...))...).CombinedOutput(); err != nil {
			t.Fatalf("ip %s: %v: %s", fmt.Sprintf(format, args...), err, out)
		}
	}
	near, far := fmt.Sprintf("198.18.0.%d", 4*n+1), fmt.Sprintf("198.18.0.%d", 4*n+2) // a range that is set aside for tests
	ip("netns add %s", name)
	t.Cleanup(func() { ip("netns delete %s", name) })
	ip("link add %s type veth peer name eth0 netns %[1]s", name)
	t.Cleanup(func() { ip("link delete %s", name) })
	ip("address add %s/30 dev %s", near, name)
	ip("link set %s up", name)
	ip("-n %s address add %s/30 dev eth0", name, far)
	ip("-n %s link set eth0 up", name)

	server := exec.Command("ip", "netns", "exec", name, enginetest.Program(t, "llama-server"),
		"-m", filepath.Join(harness.Root(), "testdata", "tiny.gguf"), "-c", "16384", "-t", "1", "--host", far, "--port", "8080")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	return "http://" + far + ":8080", func() { ip("-n %s address flush dev eth0", name) }
}

func TestConversationsStickToTheirHostAndOutliveIt(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("making network namespaces takes root")
	}
	first, unplugFirst := host(t, 0)
	second, _ := host(t, 1)
	d := harness.Start(t, harness.Attached(first)+fmt.Sprintf("    replica_urls: [%s]\n", second))
	harness.Eventually(t, "both hosts serve", func() bool {
		return d.Admin(http.MethodGet, "/models/coder", nil).Get("replicas.#.state").Raw == `["ready","ready"]`
	})
	key := d.Client("load")
	turn := func(conversation, n int) (replica string) {
		r := d.Do(http.MethodPost, "/v1/messages", key, request(strings.Repeat(fmt.Sprint("Talk ", conversation, ". "), 40*(n+1)), true),
			"X-Claude-Code-Session-Id", fmt.Sprint(conversation))
		if !strings.Contains(r.Body, "message_stop") {
			t.Fatalf("conversation %d, turn %d: %d %s", conversation, n, r.Status, r.Body)
		}
		return d.Admin(http.MethodGet, "/requests/"+r.Header.Get("Request-Id"), nil).Get("attempts|@reverse|0.replica").String()
	}

	homes, used := map[int]string{}, map[string]int{}
	for n := range 5 {
		for conversation := range 6 {
			replica := turn(conversation, n)
			if n > 0 && replica != homes[conversation] {
				t.Errorf("conversation %d moved from %s to %s", conversation, homes[conversation], replica)
			}
			homes[conversation] = replica
			used[replica]++
		}
	}
	if len(used) != 2 {
		t.Errorf("the hosts served %v", used)
	}
	unplugFirst()
	for n := range 18 {
		turn(n%6, 5+n/6)
	}
	t.Logf("30 turns of 6 conversations stayed put, on %v; with one host gone silent, 18 more were all answered", used)
}
