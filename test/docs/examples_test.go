package docs

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// shellBlock matches a block of shell commands, and the comment before it if it is not to be run.
var shellBlock = regexp.MustCompile("(?s)(?:<!-- not run: ([^\n]*) -->\n)?```sh\n(.*?)```")

// reasonsNotToRun are the needs that excuse an example from being run.
var reasonsNotToRun = []string{"root", "systemd", "GPU", "download"}

// prelude makes a script stop at the first command or HTTP request that fails.
// Its systemctl writes the verb to descriptor 3, and waits on descriptor 4 until the test has done it.
const prelude = `set -euxo pipefail
sudo() { "$@"; }
curl() { command curl --fail-with-body "$@"; }
systemctl() { echo "$1" >&3; read -r <&4; }
`

// runnableExamples returns a page's shell blocks in order. It checks only the syntax of those that are not to be run.
func runnableExamples(t *testing.T, page string) (examples []string) {
	for _, match := range shellBlock.FindAllStringSubmatch(read(t, page), -1) {
		reasons, example := match[1], match[2]
		if reasons == "" {
			examples = append(examples, example)
			continue
		}
		for reason := range strings.SplitSeq(reasons, ", ") {
			if !slices.Contains(reasonsNotToRun, reason) {
				t.Errorf("%s: %q is not one of the reasons not to run an example, %v", page, reason, reasonsNotToRun)
			}
		}
		if out, err := exec.Command("bash", "-n", "-c", example).CombinedOutput(); err != nil {
			t.Errorf("%s: %v: %s", page, err, out)
		}
	}
	return examples
}

func TestTheExamplesOfEveryPageRun(t *testing.T) {
	enginetest.Program(t, "curl")
	enginetest.Program(t, "jq")
	// The first example of the admin API's page defines the function that the other pages use.
	apiFunction := runnableExamples(t, filepath.Join(harness.Root(), "docs", "reference", "admin-api.md"))[0]
	for _, page := range glob("docs/guides/*.md", "docs/reference/*.md") {
		examples := runnableExamples(t, page)
		if len(examples) == 0 {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			newBox(t).run(t, apiFunction+strings.Join(examples, ""))
		})
	}
}

// run runs a script from the manual, and acts as systemd for it until it ends.
func (b *box) run(t *testing.T, script string) {
	verbs, verbsWriter := pipe(t)
	doneReader, done := pipe(t)
	var output bytes.Buffer
	shell := exec.Command("bash", "-c", prelude+b.standIns.Replace(script))
	shell.Dir = b.home
	shell.Env = b.shellEnv
	shell.Stdout = &output
	shell.Stderr = &output
	shell.ExtraFiles = []*os.File{verbsWriter, doneReader}
	must(t, shell.Start())
	must(t, verbsWriter.Close())

	for lines := bufio.NewScanner(verbs); lines.Scan(); {
		b.systemctl(t, lines.Text())
		_, err := done.WriteString("\n")
		must(t, err)
	}
	if err := shell.Wait(); err != nil {
		t.Fatalf("the last command below failed: %v\n%s", err, &output)
	}
	t.Log(&output)
}

// pipe returns a pipe that is closed when the test ends.
func pipe(t *testing.T) (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() {
		reader.Close()
		writer.Close()
	})
	return reader, writer
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
