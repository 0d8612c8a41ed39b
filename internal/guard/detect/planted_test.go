package detect

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

const (
	lowers = "abcdefghijklmnopqrstuvwxyz"
	uppers = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits = "0123456789"
	base62 = lowers + uppers + digits
	hexits = "0123456789abcdef"
)

// A shape is how an issuer writes its secrets. One with no prefix is planted only beside its name.
type shape struct {
	name, prefix, alphabet string
	length                 int
	suffix                 string
}

var shapes = []shape{
	{"AWS_ACCESS_KEY_ID", "AKIA", uppers + "234567", 16, ""},
	{"GITHUB_TOKEN", "ghp_", base62, 36, ""},
	{"GH_TOKEN", "github_pat_", base62, 82, ""},
	{"GITLAB_TOKEN", "glpat-", base62, 20, ""},
	{"ANTHROPIC_API_KEY", "sk-ant-api03-", base62 + "-_", 93, "AA"},
	{"OPENAI_API_KEY", "sk-", base62, 20, "T3BlbkFJ" + "q7Lm2Xv9Rt4Zk8Pw1Nc5"},
	{"GOOGLE_API_KEY", "AIza", base62 + "-_", 35, ""},
	{"STRIPE_KEY", "sk_live_", base62, 24, ""},
	{"SLACK_TOKEN", "xoxb-" + "2841957306142-5830172946185-", base62, 24, ""},
	{"NPM_TOKEN", "npm_", base62, 36, ""},
	{"HF_TOKEN", "hf_", lowers + uppers, 34, ""},
	{"SENDGRID_API_KEY", "SG.", base62, 66, ""},
	{"DIGITALOCEAN_TOKEN", "dop_v1_", hexits, 64, ""},
	{"SESSION", "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9." + "eyJzdWIiOiI0MiIsImlhdCI6MTcwMH0.", base62 + "-_", 43, ""},
	{"LAUNCHPAD_KEY", "lp_", lowers + "234567", 26, ""},
	{"AWS_SECRET_ACCESS_KEY", "", base62 + "+/", 40, ""},
	{"DATADOG_API_KEY", "", hexits, 32, ""},
	{"CLIENT_SECRET", "", base62 + "-_", 32, ""},
	{"DB_PASSWORD", "", base62 + "!#%&*", 14, ""},
	{"AUTH_TOKEN", "", base62, 24, ""},
}

// In these, %[1]s is the name, %[2]s the secret and %[3]s the name in lower case.
var (
	namedSettings = []string{
		"%[1]s=%[2]s\n", "    12\texport %[1]s=\"%[2]s\"\r\n", "  %[3]s: %[2]s\n", `{"%[3]s": "%[2]s", "x": 1}`, `{\"%[3]s\":\"%[2]s\"}`,
		"connect(%[3]s='%[2]s')", "%[3]s = %[2]s\n",
	}
	bareSettings = []string{"Why is %[2]s, which I made today, refused?", "It is %[2]s.", "https://h/x?a=1&k=%[2]s&b=2", `log:\n%[2]s\n`, "| ci | %[2]s |"}
)

func randomText(random *rand.Rand, alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

// TestPlantedSecretsAreCaught counts a secret as caught only if none of it would be left.
func TestPlantedSecretsAreCaught(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	planted, caught := map[bool]int{}, map[bool]int{}
	for _, s := range shapes {
		hasPrefix := s.prefix != ""
		settings := namedSettings
		if hasPrefix {
			settings = slices.Concat(namedSettings, bareSettings)
		}
		for _, setting := range slices.Repeat(settings, 10) {
			secret := s.prefix + randomText(random, s.alphabet, s.length) + s.suffix
			text := fmt.Sprintf(setting, s.name, secret, strings.ToLower(s.name))
			planted[hasPrefix]++
			if slices.ContainsFunc(values(Credentials, text), func(v string) bool { return strings.Contains(v, secret) }) {
				caught[hasPrefix]++
			} else {
				t.Logf("missed %q", text)
			}
		}
	}
	t.Logf("caught %d of %d with an issuer's prefix, and %d of %d known only by name", caught[true], planted[true], caught[false], planted[false])
	if caught[true]*100 < planted[true]*99 || caught[false]*100 < planted[false]*95 {
		t.Error("too few were caught")
	}
}

var corpus = flag.String("corpus", "", "source `folders`, separated by commas, in which to count what the detectors find")

// TestAlarmsInACorpus lists what is found in code that is taken to hold no live secret.
func TestAlarmsInACorpus(t *testing.T) {
	if *corpus == "" {
		t.Skip("no -corpus was given")
	}
	for root := range strings.SplitSeq(*corpus, ",") {
		var files, size int
		var took time.Duration
		alarmed := map[string]int{}
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			text, err := os.ReadFile(path)
			if err != nil || !utf8.Valid(text) || slices.Contains(text, 0) {
				return err
			}
			files++
			size += len(text)
			began := time.Now()
			credentials := Credentials(nil, text)
			took += time.Since(began)
			for group, found := range map[string][]Match{"credentials": credentials, "cards": Cards(nil, text), "national ids": NationalIDs(nil, text)} {
				if len(found) > 0 {
					alarmed[group]++
					t.Logf("%s: %d, the first %s: %.70q", path, len(found), found[0].Kind, text[max(0, found[0].Start-24):found[0].End])
				}
			}
			return nil
		})
		if err != nil || files == 0 {
			t.Fatalf("%s has %d text files: %v", root, files, err)
		}
		t.Logf("TOTAL %s: %d text files, %.1f MB, credentials in %s", root, files, float64(size)/1e6, took)
		for _, group := range slices.Sorted(maps.Keys(alarmed)) {
			t.Logf("TOTAL %s in %d files", group, alarmed[group])
		}
	}
}

// A password manager also uses the symbols that code has, so its passwords can look like a call or a list.
func TestPlantedPasswordsWithAnySymbolAreCaught(t *testing.T) {
	const alphabet = base62 + "!@#$%^&*()-_=+[]{}<>,.;:?/~|"
	const tries = 200
	random := rand.New(rand.NewPCG(1, 2))
	for _, setting := range slices.Concat(namedSettings, []string{"spring.datasource.password=%[2]s\r\n"}) {
		caught := 0
		for range tries {
			secret := randomText(random, alphabet, 16+random.IntN(17))
			text := fmt.Sprintf(setting, "DB_PASSWORD", secret, "db_password")
			if slices.Contains(values(Credentials, text), secret) {
				caught++
			} else {
				t.Logf("missed %q", text)
			}
		}
		t.Logf("caught %d of %d in %q", caught, tries, setting)
		if caught*100 < tries*98 {
			t.Errorf("too few were caught in %q", setting)
		}
	}
}
