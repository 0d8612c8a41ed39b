package sheet

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"
)

func TestAHeaderIsFoundUnderWhateverStandsAboveIt(t *testing.T) {
	for _, file := range []string{
		"a,b\n1,2\n", "\"Prices\" of June\na;b\r1;2", "```csv\nA|B\n1|2\n```\n", "a,b,15\" screen\n1,2\n", "a\tb\n\t\n1\t2\nA\tB\n",
	} {
		table := Find([]byte(file), func(cells []string) int {
			if header := Names(cells); len(header) > 1 && header[0] == "a" && header[1] == "b" {
				return 1
			}
			return 0
		})
		if rows, err := table.Rows("file"); err != nil || len(rows) != 1 || fmt.Sprint(rows[0].Cells) != "map[a:1 b:2]" {
			t.Errorf("%q: %v, %v", file, rows, err)
		}
	}
}

func TestTextStaysInItsCellWhicheverSeparatorIsTaken(t *testing.T) {
	for text, want := range map[string]string{
		"x;=1+1": "x;=1+1", "x\t=1+1": "x\t=1+1", " =1+1": "' =1+1", `a "b", c`: `a "b", c`, "a\n=1": "a\n=1", "Zoë": "Zoë",
	} {
		var file strings.Builder
		w := NewWriter(&file, CSV)
		w.Text("text", text)
		if w.End() != nil || w.Flush() != nil {
			t.Fatal("not written")
		}
		for _, separator := range ",;\t" {
			r := csv.NewReader(strings.NewReader(file.String()))
			r.Comma = separator
			if rows, err := r.ReadAll(); err != nil || len(rows) != 1 || len(rows[0]) != 1 || rows[0][0] != want {
				t.Errorf("%q split at %q: %q, %v", text, separator, rows, err)
			}
		}
	}
}
