package logs

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheJournalGetsPrioritiesAndNoTime(t *testing.T) {
	var out strings.Builder
	log := forJournal(&out).With("model", "coder")
	log.Info("ready")
	log.Warn("slow", "cause", "two\n<0>lines")
	log.Error("down")
	const want = `<6>level=INFO msg=ready model=coder
<4>level=WARN msg=slow model=coder cause="two\n<0>lines"
<3>level=ERROR msg=down model=coder
`
	if out.String() != want {
		t.Errorf("got %s", &out)
	}
}

func TestFailedHandshakesTakeALineAMinuteAndHideNoPanic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		log := ForServer(forJournal(&out))
		for range 100 {
			log.Print("http: TLS handshake error from 127.0.0.1:1: EOF")
			time.Sleep(time.Second)
		}
		log.Print("http: panic serving 127.0.0.1:1: oops")
		lines := strings.Split(strings.TrimSpace(out.String()), "\n")
		if len(lines) != 3 || !strings.HasSuffix(lines[1], "failures_since_last_line=60") || !strings.HasPrefix(lines[2], "<3>") {
			t.Errorf("got %s", &out)
		}
	})
}
