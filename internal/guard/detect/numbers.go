package detect

import (
	"bytes"
	"iter"
	"regexp"
	"sync"
)

// A numberForm is how one kind of number is written.
type numberForm struct {
	kind string
	// form's first group is the number.
	form *regexp.Regexp
	// isValid checks the number, which it gets without its separators.
	isValid func(number []byte) bool
}

// newNumberForm matches a number that is not part of a word, a fraction or a longer code.
func newNumberForm(kind, form string, isValid func([]byte) bool) numberForm {
	return numberForm{kind, regexp.MustCompile(`(?:^|[^\w.-]|\\[nrt])(` + form + `)(?:$|[^\w.-]|[.-](?:\W|$))`), isValid}
}

var cardForms = sync.OnceValue(func() []numberForm {
	return []numberForm{newNumberForm(CardNumber, `\d{14,19}|\d{4}(?:[ -]\d{4}){3}|\d{4}[ -]\d{6}[ -]\d{4,5}`, isCard)}
})

var idForms = sync.OnceValue(func() []numberForm {
	return []numberForm{
		newNumberForm("us-ssn", `\d{3}-\d\d-\d{4}|\d{3} \d\d \d{4}`, isSSN),
		{"us-ssn", regexp.MustCompile(`(?i)(?:ssn|social.security(?:.n\w+)?)(?:\W{1,5}| is )(\d{9})\b`), isSSN},
		newNumberForm("uk-national-insurance", `[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z] ?\d\d ?\d\d ?\d\d ?[A-D]`, isNINO),
		newNumberForm("canada-sin", `[1-79]\d\d-\d{3}-\d{3}`, passesLuhn),
		{"canada-sin", regexp.MustCompile(`(?:\bSIN|(?i:social.insurance(?:.n\w+)?))(?:\W{1,5}| is )(\d{3} ?\d{3} ?\d{3})\b`), passesLuhn},
		newNumberForm("brazil-cpf", `\d{3}\.\d{3}\.\d{3}-\d\d`, isCPF),
		newNumberForm("spain-dni", `\d{8}-?[A-Z]`, isDNI),
		newNumberForm("china-resident-id", `[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dX]`, isResidentID),
	}
})

// Cards finds payment cards' numbers.
func Cards(found []Match, text []byte) []Match { return numbers(found, text, cardForms()) }

// NationalIDs finds the numbers by which some states identify people.
func NationalIDs(found []Match, text []byte) []Match { return numbers(found, text, idForms()) }

func numbers(found []Match, text []byte, forms []numberForm) []Match {
	const before, after = 32, 4 // This is room for a name, and for a check letter.
	for start, end := range digitRuns(text) {
		from := max(0, start-before)
		near := text[from:min(end+after, len(text))]
		for _, f := range forms {
			// Each search starts at the end of the last number, so that one space can part two.
			for at := 0; ; {
				match := f.form.FindSubmatchIndex(near[at:])
				if match == nil {
					break
				}
				m := Match{f.kind, from + at + match[2], from + at + match[3]}
				if m.End > start && m.Start < end && f.isValid(withoutSeparators(text[m.Start:m.End])) {
					found = append(found, m)
				}
				at += match[3]
			}
		}
	}
	return found
}

// digitRuns yields the offsets of each run of six digits or more, with single separators among them.
func digitRuns(text []byte) iter.Seq2[int, int] {
	const fewest = 6
	isDigit := func(i int) bool { return i < len(text) && classOf[text[i]] == digit }
	return func(yield func(start, end int) bool) {
		for end := 0; end < len(text); end++ {
			start := end
			for isDigit(end) || end > start && isDigit(end+1) && isSeparator(rune(text[end])) {
				end++
			}
			if end-start >= fewest && !yield(start, end) {
				return
			}
		}
	}
}

func isSeparator(r rune) bool { return r == ' ' || r == '-' || r == '.' }

func withoutSeparators(number []byte) []byte {
	return bytes.Join(bytes.FieldsFunc(number, isSeparator), nil)
}

// issuers matches the prefixes and lengths of Visa, Mastercard, American Express, Diners Club, JCB, Discover and UnionPay.
var issuers = compileLater(`^(?:4\d{15}|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[068]\d{12}|35\d{14}|6(?:011|[45]\d\d)\d{12}|62\d{14,17})$`)

func isCard(number []byte) bool { return passesLuhn(number) && issuers().Match(number) }

func passesLuhn(number []byte) bool {
	sum := 0
	for i := range number {
		d := int(number[len(number)-1-i] - '0')
		if i%2 == 1 {
			d = 2*d%10 + 2*d/10
		}
		sum += d
	}
	return sum%10 == 0
}

func isSSN(number []byte) bool {
	area, group, serial := string(number[:3]), string(number[3:5]), string(number[5:])
	return area != "000" && area != "666" && area < "900" && group != "00" && serial != "0000"
}

func isNINO(number []byte) bool {
	const neverIssued = "BG GB KN NK NT TN ZZ"
	return !bytes.Contains([]byte(neverIssued), number[:2])
}

func isCPF(number []byte) bool {
	for _, checked := range []int{9, 10} {
		sum := 0
		for i, b := range number[:checked] {
			sum += int(b-'0') * (checked + 1 - i)
		}
		if sum*10%11%10 != int(number[checked]-'0') {
			return false
		}
	}
	return bytes.Count(number, number[:1]) < len(number)
}

func isDNI(number []byte) bool {
	rest := 0
	for _, b := range number[:8] {
		rest = (rest*10 + int(b-'0')) % 23
	}
	return "TRWAGMYFPDXBNJZSQVHLCKE"[rest] == number[8]
}

// isResidentID checks by ISO 7064's MOD 11-2.
func isResidentID(number []byte) bool {
	rest := 0
	for _, b := range number[:17] {
		rest = (rest + int(b-'0')) * 2 % 11
	}
	return "10X98765432"[rest] == number[17]
}
