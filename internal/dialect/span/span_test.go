package span

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func decode(v Value) any {
	switch v.Kind() {
	case Bool:
		return v.True()
	case Number:
		return json.Number(v.Raw())
	case String:
		return v.String()
	case Array:
		items := []any{}
		for item := range v.Items() {
			items = append(items, decode(item))
		}
		return items
	case Object:
		members := map[string]any{}
		for key := range v.Members() {
			members[key.String()] = decode(v.Get(key.String()))
		}
		return members
	}
	return nil
}

func FuzzAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e+3,true,false,null],"\u0061":"x\n\"\\\/","":{}}`, `"\ud83d\ude00 \ud83d \ude00 \ud83d\u0041"`, ` [ ] `, `[1,]`, `{"a":1,}`,
		`01`, `1.`, `-`, `1e`, `"\u12"`, `"\x"`, "\"a\tb\"", `nul`, `{"a" 1}`, `{} {}`, ``, `"é and more than eight ! # bytes"`, `"\`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		before := bytes.Clone(src)
		v, err := new(Doc).Parse(src)
		if !bytes.Equal(src, before) {
			t.Fatal("the input was changed")
		}
		if !utf8.Valid(src) || bytes.HasPrefix(src, []byte("\ufeff")) || err != nil && strings.Contains(err.Error(), "nested") {
			return
		}
		if json.Valid(src) != (err == nil) {
			t.Fatalf("%q: got error %v", src, err)
		}
		if got := Text(AppendEscaped(nil, src)).String(); got != string(src) {
			t.Fatalf("%q came back from escaping as %q", src, got)
		}
		var want any
		decoder := json.NewDecoder(bytes.NewReader(src))
		decoder.UseNumber()
		if err == nil && (decoder.Decode(&want) != nil || !reflect.DeepEqual(decode(v), want)) {
			t.Fatalf("%q: got %#v, want %#v", src, decode(v), want)
		}
	})
}

func TestDamagedTextIsRepaired(t *testing.T) {
	for src, want := range map[string]string{
		`"a\ud83d"`: `"a\ufffd"`, `"\ude00\ud83d\ude00"`: `"\ufffd\ud83d\ude00"`, "\"a\xf0\x9f\"": "\"a\ufffd\"", "\ufeff1": "1",
	} {
		if v, err := new(Doc).Parse([]byte(src)); err != nil || string(v.Raw()) != want {
			t.Errorf("%q: got %q, %v; want %q", src, v.Raw(), err, want)
		}
	}
}

func TestDepthAndSizeAreLimited(t *testing.T) {
	for want, src := range map[string]string{
		"deep": strings.Repeat("[", 1<<20), "values": "[" + strings.Repeat("0,", MaxValues) + "0]",
	} {
		if _, err := new(Doc).Parse([]byte(src)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}

func TestCountTakesOnlyWholeNumbers(t *testing.T) {
	for src, want := range map[string]int64{"0": 0, "12": 12, "12.0": 12, "1e3": 1000, "-1": -1, "1.5": -1, "1e999": -1, "18446744073709551617": -1, `"1"`: -1} {
		v, _ := new(Doc).Parse([]byte(src))
		if n, ok := v.Count(); ok != (want >= 0) || ok && n != want {
			t.Errorf("%s: got %d, %v", src, n, ok)
		}
	}
}

func TestAnOutlineChecksEverythingAndIndexesLittle(t *testing.T) {
	many := "[" + strings.Repeat("0,", MaxValues) + "0]"
	src := []byte(`{"a":{"list":` + many + `,"none":[ ]},"b":{"c":[1]}}`)
	outline, err := new(Doc).ParseOutline(src, 1)
	if err != nil || string(outline.Get("b").Raw()) != `{"c":[1]}` || outline.Get("b").Empty() || outline.Get("b").Get("c").Set() {
		t.Errorf("the outline has b = %s, and the error %v", outline.Get("b").Raw(), err)
	}
	root, err := new(Doc).ParseWithout(src, "a")
	if err != nil || string(root.Get("a").Get("list").Raw()) != many || !root.Get("a").Get("none").Empty() || root.Get("b").Get("c").Len() != 1 {
		t.Errorf("without a, b is %s, and the error %v", root.Get("b").Raw(), err)
	}
	if _, err := new(Doc).ParseOutline([]byte(`{"a":[[1,]]}`), 0); err == nil {
		t.Error("an error below the outline was missed")
	}
}

func TestRepairAndEscapingAgreeWithTheStandardLibrary(t *testing.T) {
	pieces := []string{"a", "é", "\xff", "\xf0\x9f", "\ufffd", "\"", "\x00", "\b", " ", "\n", "\u00a0"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var text []byte
		for range random.IntN(6) {
			text = append(text, pieces[random.IntN(len(pieces))]...)
		}
		repaired, err := RepairUTF8(text)
		if err != nil || !bytes.Equal(repaired, bytes.ToValidUTF8(text, []byte("\ufffd"))) {
			t.Fatalf("%q was repaired to %q, with the error %v", text, repaired, err)
		}
		escaped := EscapeBytes(repaired)
		if len(escaped) != EscapedLen(repaired) || escaped.Blank() != (len(bytes.TrimSpace(repaired)) == 0) {
			t.Fatalf("%q was escaped as %q, of length %d; blank: %v", repaired, escaped, EscapedLen(repaired), escaped.Blank())
		}
	}
}
