package enginetest

import (
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// Child is a fake in a process of its own: the test binary, run again. The
// test needs no TestMain for it.
type Child struct {
	Options
	// Print is written to standard error first.
	Print string
	// ExitCode, unless it is 0, makes the child exit with it instead of serving.
	ExitCode int
	// LoadedFile keeps /health at 503 for as long as that file does not exist.
	LoadedFile string
	// WorkerFile makes the child fork a worker that ignores SIGTERM, and append the worker's pid to that file.
	WorkerFile string
	// Detach puts the worker in a session of its own.
	Detach     bool
	IgnoreTerm bool
	// MuteDir makes the child hang on generation, while /health still passes, once that folder holds a file named as its pid.
	MuteDir string
	// RequestFile gets a line for each generation request.
	RequestFile string
	// AbortOn makes the child exit on a generation request whose body holds that text.
	AbortOn string
}

const childWord = "enginetest-child"

// Command is the argv of a command engine. Flags appended to it can move the
// server: --port, --host (a socket) and --uds. It demands the key in VLLM_API_KEY.
func (c Child) Command(t testing.TB) []string {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return []string{self, childWord, encode(c), "--port", "{port}"}
}

func init() {
	if len(os.Args) < 3 || os.Args[1] != childWord {
		return
	}
	var c Child
	if err := json.Unmarshal([]byte(os.Args[2]), &c); err != nil {
		log.Fatal(err)
	}
	log.Fatal(c.run(os.Args[3:]))
}

func (c Child) run(args []string) error {
	if c.IgnoreTerm {
		signal.Ignore(syscall.SIGTERM)
	}
	if c.WorkerFile != "" {
		if err := c.forkWorker(); err != nil {
			return err
		}
	}
	fmt.Fprintln(os.Stderr, c.Print)
	if c.ExitCode != 0 {
		os.Exit(c.ExitCode)
	}
	var network, address string
	for i := 1; i < len(args); i++ {
		switch flag, value := args[i-1], args[i]; {
		case flag == "--port":
			network, address = "tcp", "127.0.0.1:"+value
		case flag == "--uds", flag == "--host" && strings.HasSuffix(value, ".sock"):
			network, address = "unix", value
		}
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return err
	}
	c.APIKey = os.Getenv("VLLM_API_KEY")
	e := Handler(c.Options)
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c.LoadedFile != "" {
			_, err := os.Stat(c.LoadedFile)
			e.Unhealthy.Store(err != nil)
		}
		if r.URL.Path == "/v1/chat/completions" {
			if c.RequestFile != "" {
				_ = appendLine(c.RequestFile, os.Getpid())
			}
			c.abortIfAsked(r)
			if _, err := os.Stat(filepath.Join(c.MuteDir, strconv.Itoa(os.Getpid()))); c.MuteDir != "" && err == nil {
				select {}
			}
		}
		e.ServeHTTP(w, r)
	}))
}

func (c Child) forkWorker() error {
	worker := exec.Command("sh", "-c", `trap "" TERM; exec sleep 600`)
	worker.Stderr, worker.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setsid: c.Detach}
	if err := worker.Start(); err != nil {
		return err
	}
	return appendLine(c.WorkerFile, worker.Process.Pid)
}

func appendLine(path string, pid int) error {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = fmt.Fprintln(file, pid)
	return err
}
