package roster

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func summary(file string) string {
	roster, err := Read([]byte(file))
	if err != nil {
		return err.Error()
	}
	var rows []string
	for _, r := range roster.Rows {
		text := fmt.Sprint(r.Name, "|", r.Settings.Team, "|", r.Key.User)
		for _, l := range r.Limits {
			text += "|" + l.Describe(time.Time{})
		}
		if r.Err != nil {
			text = fmt.Sprint("line ", r.Line, ": ", r.Err)
		}
		rows = append(rows, text)
	}
	return strings.Join(rows, "\n")
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const plain = "name,team,email,cost per month\nCafé,R&D,a@example.com,1200.5\nci,,,\n"
	const want = "Café|R&D|a@example.com|cost limit of $1,200.50 per month\nci||"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, ",", "\t"))
	for name, file := range map[string]string{
		"plain":        plain,
		"Excel":        "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"fenced":       "```csv\n" + plain + "```\n",
		"old Mac":      strings.ReplaceAll(plain, "\n", "\r"),
		"Unicode text": utf16,
		"German":       "sep=;\nName;Team;E-Mail;Monthly budget (USD)\nCafe\u0301;R&D;a@example.com;1.200,50\nci;;;\n",
		"titled":       "Team,,,\n\"Staff, \"\"new\"\"\",,,\n,,,\nNotes,Client Name,Group,User,$ / month,\nx,Café ,R&D,a@example.com,\"$1,200.50\",\n,,,,\n,ci\n",
		"typed":        " name , team, email, cost_per_month\n Café, \"R&D\", a@example.com, 1200.50\n\nci",
	} {
		if got := summary(file); got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestWhatIsUnclearIsRefusedWithItsCause(t *testing.T) {
	for file, want := range map[string]string{
		"":                                          "no header row",
		"ci,Platform\n":                             "no header row",
		"name\n":                                    "no rows",
		"name\nCaf\xe9\n":                           "CSV UTF-8",
		"name,budget\nci,5\n":                       `"budget" is not a clear limit`,
		"name,cost per month (€)\nci,5\n":           "is not a clear limit",
		"name,cost per year\nci,5\n":                "is not a clear limit",
		"name,client\na,b\n":                        "mean the same",
		"name\n\"open\nci\n":                        "line 2 has a stray or unclosed quote",
		"name;cost per day\nci;1,500\n":             "line 2: cost per day: 1,500 is ambiguous",
		"name,cost per day\nci,1,500\n":             "line 2: it has more cells",
		"name,team\n\n,Platform\n":                  "line 3: name: is required",
		"name,cost per day\nci,5\nTotal,5\n":        "line 3: it looks like a total",
		"name,weight\nci,0\n":                       "weight: must be from 1",
		"name\n" + strings.Repeat("a\n", MaxRows+1): "more than 10000",
	} {
		if got := summary(file); !strings.Contains(got, want) {
			t.Errorf("%.40q: got %q, want %q", file, got, want)
		}
	}
}

func TestAFilesOwnNumbersSayWhatItsDotsAndCommasMean(t *testing.T) {
	const semicolons = "name;cost per day;tokens per day\n"
	for file, want := range map[string]string{
		semicolons + "a;1.500;\nb;12,50;\n":           "a|||cost limit of $1,500.00 per day",
		semicolons + "a;1.500;300.000\n":              "a|||cost limit of $1,500.00 per day|tokens limit of 300,000 per day",
		semicolons + "a;1,500;\nb;12,50;\n":           "a|||cost limit of $1.50 per day",
		semicolons + "a;1.500.000;\n":                 "a|||cost limit of $1,500,000.00 per day",
		semicolons + "a;1.500;\nb;12.50;\n":           "a|||cost limit of $1.50 per day",
		semicolons + "a;$1,500;300,000\n":             "a|||cost limit of $1,500.00 per day|tokens limit of 300,000 per day",
		semicolons + "a;1.500;\n":                     "line 2: cost per day: 1.500 is ambiguous; write 1500 or 1.5000",
		semicolons + "a;1.500;\nb;12,50;\nc;12.50;\n": "line 2: cost per day: 1.500 is ambiguous; write 1500 or 1.5000",
		"name,cost per day\na,\"1,500\"\n":            "a|||cost limit of $1,500.00 per day",
	} {
		if got, _, _ := strings.Cut(summary(file), "\n"); got != want {
			t.Errorf("%q: got %q, want %q", file, got, want)
		}
	}
}

func TestAStaffListsHeadingsAreKnown(t *testing.T) {
	for _, header := range []string{
		"Employee Name,Work Email,Department,Manager Email",
		"Employee,E-mail (work),Dept.,Company Name",
		"Team Member,Business E-Mail Address,Team,Personal Email",
		"Name,Email,Team,Work Email",
	} {
		if got := summary(header + "\nAnn,ann@example.com,Ops,other\n"); got != "Ann|Ops|ann@example.com" {
			t.Errorf("%s: got %q", header, got)
		}
	}
}

func TestAnEmailNamesAClientThatHasNoNameColumn(t *testing.T) {
	if got := summary("Email,Cost centre\na@example.com,7\n"); got != "a@example.com||a@example.com" {
		t.Error(got)
	}
}
