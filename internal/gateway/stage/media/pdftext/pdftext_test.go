package pdftext

import (
	"strings"
	"testing"
)

func TestOnlyTheReadingHasALowPriority(t *testing.T) {
	// The child's one page is how much lower its priority was than its parent's while it loaded.
	const child = `
		sleep 0.2
		loading=$(( $(nice) - $(cut -d')' -f2 /proc/$PPID/stat | cut -d' ' -f18) ))
		echo '{"started":true}'
		until [ "$(nice)" -ge 10 ]; do sleep 0.01; done
		echo "{\"pages\":1}{\"text\":\"$loading\"}"`
	document, err := Reader{Command: []string{"sh", "-c", child}}.Read(t.Context(), strings.NewReader(""))
	if err != nil || len(document.Pages) != 1 || document.Pages[0] != "0" {
		t.Errorf("got %+v, %v", document, err)
	}
}
