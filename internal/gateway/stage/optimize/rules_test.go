package optimize

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"launchpad/internal/dialect/messages"
)

func TestRulesShortenProse(t *testing.T) {
	for text, want := range map[string]string{
		"Sum   it up.  \n\n\n\nBe brief. ":                                  "Sum it up.\n\nBe brief. ",
		"Please list  all under /var/log with -v.":                          "List all under /var/log with -v.",
		"One.  \r\n\r\n\r\nTwo.":                                            "One.\r\n\r\nTwo.",
		"I would like you to please explain it. Could you please be brief?": "Explain it. Could you be brief?",
		"It failed due to the fact that it ran on a daily basis.":           "It failed because it ran daily.",
		"In order to win, put them in order to the end.":                    "To win, put them in order to the end.",
		"Do not make things up. Do not make things up. Go.":                 "Do not make things up. Go.",
		"Do not make things up.\n\nDo not make things up.":                  "Do not make things up.",
		"- Please list them\n- Please iPhone":                               "- List them\n- Please iPhone",
		"It's  Go's, and it's  'a  b' to  me":                               "It's Go's, and it's 'a  b' to me",
		"Fix  it:\n```\na  b\n```\nPlease be  quick.":                       "Fix it:\n```\na  b\n```\nBe quick.",
	} {
		if got, applied := Tidy(text); got != want || applied == 0 {
			t.Errorf("%q became %q by %v, want %q", text, got, applied.Names(), want)
		}
	}
}

func TestDoubtLeavesTextAlone(t *testing.T) {
	for _, text := range []string{
		"", "\n", "Please", "Please ", "Please Release Me", "Aim to please everyone.", "No. No. No.",
		"We all live in a submarine.\nWe all live in a submarine.",
		"He said \"and  never closed it.\n\nPlease  wait.", "```\nnever  closed\n\nPlease  wait.",
		`A 5" pipe, and "a  b".`, `"He said "a  b" to me"`,
		"See https://example.com/each and every", "Please please please please please please please go.",
	} {
		if got, applied := Tidy(text); got != text || applied != 0 {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestUnfencedCodeDataAndQuotationsStay(t *testing.T) {
	for _, text := range []string{
		"name:   web\nmessage: It waits due to the fact that it loads", "greeting: Hello  there", "Host:  a\nAccept: b",
		"2024-01-02 10:00:01 INFO  started", "Jan  2 09:47:40 host sshd", "WARN  It was lost", "-Please do  it\n+Please go",
		"ls  /tmp", "tar  -x", "make  --quiet", "for i in x:\n\n\n\nprint  i", "(define  x 1)", "x  <- 5", "Go\rPlease  read\r    code",
		"Name  Age\nAlexander  30\nBo  4", "Name    Age\n\nAl      30\n\nBo      4", "a;b  c", "name,note\nBo,call on a daily basis",
		"Solve $a  +  b$.", "\\begin{verbatim}\n\nPlease keep  this\n\n\\end{verbatim}", "\\[\n\na  + b\n\n\\]",
		"<!-- a\n\nPlease keep  this -->", "/*\n\nPlease keep  this\n\n*/", "f {\n{ a }\n\nPlease keep  this\n\n}", "<a>one <a>two</a> a  b </a>",
		"Er sagte »a  b«.", "Han sa ”a  b”.", "‹a  b›", "《红  楼》", "“She said “go” and  left”", "'The dogs' bowls are  empty'", "- > a  b",
		"See: ```go\na\n```\nand\n```\na  b\n```", "- ```\n  a\n  ```\n\n```\na  b\n```", "```\na```\n\nand\n\n```\na  b\n```",
		"```md\n```go\na\n```\nb  c\n```", strings.Repeat("a  b ", maxText/4),
	} {
		if got, _ := Tidy(text); got != text {
			t.Errorf("%.99q became %.99q", text, got)
		}
	}
}

func TestWordsThatCarryMeaningStay(t *testing.T) {
	for _, text := range []string{
		"Please and thank you are magic words.", "Kindly old ladies live here.", "Please the customer.", "Can you please everyone?",
		"I was wondering if you could swim.", "She has the ability to sing and to dance.", "The velocity at this point in time is zero.",
		"Translate into French:\n\nPlease read the sign.", "We meet  on a daily basis.\n\nProofread the above.", "Repeat exactly: a  b",
		"Replace each and every with all.",
		"Roses are red,\nViolets are blue,\nPlease be with me\nEach and every day", "Add 5 to the total. Add 5 to the total. What is it?",
	} {
		if got, _ := Tidy(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
	const body = `{"model":"m","max_tokens":1,"system":"Translate what the user says.","messages":[{"role":"user","content":"Please read the sign."}]}`
	if got := run(t, messages.Codec{}, []byte(body), &Stage{}); string(got) != body {
		t.Errorf("what was to be translated became %s", got)
	}
}

// bait is what every rule would change, were it prose.
const bait = "Please wait  due to the fact that it is so. It is said here twice. It is said here twice. Ok"

var (
	proseBits = []string{
		"Please explain it.", "I would like you to list them.", "it  is   so", "due to the fact that", "the café's crème", "on a daily basis,", "42",
		"That is all there is. That is all there is.", "日本語です。", "(aside)", "In order to", "kindly", "a < b", "$5", "\x00", "\x01",
	}
	gaps   = []string{" ", " ", "  ", "\n", "  \n", "\n\n", "\n\n\n\n", "\r\n\r\n\r\n"}
	inline = []string{
		"`" + bait + "`", "``a ` " + bait + "``", `"` + bait + `"`, `"a \" ` + bait + `"`, "'it's " + bait + "'", "“" + bait + "”", "‘" + bait + "’", "«" + bait + "»",
		"\"one  \n\n\n\n" + bait + "\"", `"""` + bait + ` "a" ` + bait + `"""`, "<doc id=1>\n" + bait + "\n\n\n</doc>", "$$ a  b $$",
	}
	blocks = []string{
		"```go\n" + bait + "  \n\n\n\n\"\n```", "~~~\n" + bait + "\n```\n" + bait + "\n~~~", "````\n```\n" + bait + "\n```\n````",
		"    " + bait + "  \n\n\n\t" + bait, " " + bait, "> " + bait + "  \n" + bait,
		"| a  | b |\n|---|---|\n| " + bait + " | 1 |  ", "Name    Age\nPlease go  3\nBo      41\nAl      7", "a\t" + bait,
		"x  = 1\nPlease  go\n\n\n\ndef f(a,  b):\n    pass", "{\"a\":  1}", "id,name,note\n1,Bo,a  b", "SELECT  a\nFROM  t", "x = '''\n\n" + bait + "\n\n'''",
	}
)

// randomText mixes prose with protected pieces, which it also lists.
func randomText(r *rand.Rand) (text string, protected []string) {
	pick := func(from []string) string { return from[r.IntN(len(from))] }
	for range r.IntN(14) {
		switch r.IntN(8) {
		case 0:
			protected = append(protected, pick(inline))
			text += "see " + protected[len(protected)-1] + pick(gaps)
		case 1:
			protected = append(protected, pick(blocks))
			text += "\n\n" + protected[len(protected)-1] + "\n\n"
		default:
			text += pick(proseBits) + pick(gaps)
		}
	}
	return text, protected
}

func TestProtectedTextIsByteIdenticalAndRulesAreIdempotent(t *testing.T) {
	r, changed := rand.New(rand.NewPCG(1, 2)), 0
	const runs = 20_000
	for range runs {
		text, protected := randomText(r)
		once := checkTidy(t, text)
		rest := once
		for _, piece := range protected {
			var found bool
			_, rest, found = strings.Cut(rest, piece)
			if !found {
				t.Fatalf("%q lost %q, and became %q", text, piece, once)
			}
		}
		if once != text {
			changed++
		}
	}
	if changed < runs/2 {
		t.Errorf("only %d of %d texts were changed", changed, runs)
	}
}

func checkTidy(t *testing.T, text string) string {
	once, applied := Tidy(text)
	if len(once) > len(text) || (applied == 0) != (once == text) {
		t.Fatalf("%q became %q by %v", text, once, applied.Names())
	}
	if twice, _ := Tidy(once); twice != once {
		t.Fatalf("%q became %q, and then %q", text, once, twice)
	}
	return once
}

func FuzzTidy(f *testing.F) {
	for _, seed := range slices.Concat(proseBits, inline, blocks) {
		f.Add("Please  see " + seed)
	}
	f.Fuzz(func(t *testing.T, text string) { checkTidy(t, text) })
}

func BenchmarkTidy(b *testing.B) {
	text := strings.Repeat("Please read the notes below,  and say what the team should do next about the `queue` backlog.\n\n", 2000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Tidy(text)
	}
}
