package meter

import (
	"encoding/binary"
	"errors"
	"math/big"
	"math/bits"
	"slices"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/exact"
)

var errDamaged = errors.New("a record is damaged")

// words are stored as one byte each. The list is part of the store's format: it only grows, up to firstEcho.
var words = []string{
	"", Local, External, Production, Demo, "under 1k", "1k to 8k", "8k to 32k", "32k to 128k", "128k and over",
	string(Answered), string(Cancelled), string(Failed), string(Refused), string(Computed), string(Estimated),
	"messages", "chat", "responses", "embeddings",
}

// A text starts with a number: a word, an echo of an earlier text in the record, or the length of what follows.
const (
	firstEcho   = 32
	firstLength = 48
)

var wordBytes = func() (all [firstEcho][]byte) {
	for i, word := range words {
		all[i] = []byte(word)
	}
	return all
}()

func appendText(dst []byte, text string) []byte {
	if i := slices.Index(words, text); i >= 0 {
		return append(dst, byte(i))
	}
	return append(binary.AppendUvarint(dst, uint64(firstLength+len(text))), text...)
}

// cutText is the inverse of appendText. rest is nil if src is damaged.
func cutText(src []byte) (text, rest []byte) {
	head, n := binary.Uvarint(src)
	switch {
	case n > 0 && head < firstEcho:
		return wordBytes[head], src[n:]
	case n <= 0 || head-firstLength > uint64(len(src)-n):
		return nil, nil
	}
	end := n + int(head-firstLength)
	return src[n:end], src[end:]
}

// A coder writes values to a record, or reads them from one, so that one
// function describes a format in both directions. Past a record's end every
// value reads as zero, which lets a format grow at its end.
type coder struct {
	data    []byte
	reading bool
	texts   []string // those that can be echoed
	err     error
}

func number[N ~int | ~int64](c *coder, n *N) {
	if !c.reading {
		c.data = binary.AppendVarint(c.data, int64(*n))
		return
	}
	value, size := binary.Varint(c.data)
	if size <= 0 && len(c.data) > 0 {
		c.fail()
		return
	}
	*n, c.data = N(value), c.data[size:]
}

func (c *coder) fail() { c.data, c.err = nil, errDamaged }

func text[S ~string](c *coder, s *S) {
	switch echo := slices.Index(c.texts, string(*s)); {
	case !c.reading && echo >= 0:
		c.data = append(c.data, byte(firstEcho+echo))
		return
	case !c.reading:
		c.data = appendText(c.data, string(*s))
	case len(c.data) == 0:
	case c.data[0] >= firstEcho && int(c.data[0]) < firstEcho+len(c.texts):
		*s, c.data = S(c.texts[c.data[0]-firstEcho]), c.data[1:]
		return
	default:
		read, rest := cutText(c.data)
		if *s, c.data = S(read), rest; rest == nil {
			c.fail()
		}
	}
	if len(c.texts) < firstLength-firstEcho && !slices.Contains(words, string(*s)) {
		c.texts = append(c.texts, string(*s))
	}
}

func (c *coder) flags(flags ...*bool) {
	var set int64
	for i, flag := range flags {
		set |= one(*flag) << i
	}
	if number(c, &set); c.reading {
		for i, flag := range flags {
			*flag = set>>i&1 == 1
		}
	}
}

func (c *coder) id(id *ID) {
	var raw string
	if *id != (ID{}) {
		raw = string(id[:])
	}
	if text(c, &raw); c.reading {
		copy(id[:], raw)
	}
}

// The forms of an amount.
const (
	noAmount = iota
	zeroAmount
	shortAmount // an exponent and a coefficient
	longAmount  // an exponent and the coefficient's digits
)

func (c *coder) optional(amount **decimal.Decimal) {
	var d decimal.Decimal
	if *amount != nil {
		d = **amount
	}
	if c.decimal(&d, *amount != nil) && c.reading {
		*amount = new(d)
	}
}

func (c *coder) money(amount *decimal.Decimal) { c.decimal(amount, true) }

func (c *coder) decimal(d *decimal.Decimal, present bool) bool {
	var (
		head, short int64
		long        string
	)
	switch {
	case c.reading, !present:
	case d.IsZero():
		head = zeroAmount
	default:
		var fits bool
		head = int64(d.Exponent())<<2 | shortAmount
		if short, fits = exact.Of(*d).Units(d.Exponent()); !fits {
			head, long = head|longAmount, d.Coefficient().String()
		}
	}
	switch number(c, &head); head & 3 {
	case shortAmount:
		if number(c, &short); c.reading {
			*d = decimal.New(short, int32(head>>2))
		}
	case longAmount:
		text(c, &long)
		if coefficient, ok := new(big.Int).SetString(long, 10); !ok {
			c.fail()
		} else if c.reading {
			*d = decimal.NewFromBigInt(coefficient, int32(head>>2))
		}
	}
	return head != noAmount
}

// sums are stored as a bit for the rest and one for each term, and then the terms that are not 0.
func (s *sums) append(dst []byte) []byte {
	set := uint64(one(s.rest != nil))
	for t, n := range s.n {
		set |= uint64(one(n != 0)) << (t + 1)
	}
	dst = binary.AppendUvarint(dst, set)
	for _, n := range s.n {
		if n != 0 {
			dst = binary.AppendVarint(dst, n)
		}
	}
	if s.rest == nil {
		return dst
	}
	c := coder{data: dst}
	for _, amount := range s.rest {
		c.money(&amount)
	}
	return c.data
}

// cut is the inverse of append.
func (s *sums) cut(src []byte) (rest []byte, err error) {
	*s = sums{}
	set, n := binary.Uvarint(src)
	if n <= 0 || set>>(terms+1) != 0 {
		return nil, errDamaged
	}
	src = src[n:]
	for left := set >> 1; left != 0; left &= left - 1 {
		if s.n[bits.TrailingZeros64(left)], n = binary.Varint(src); n <= 0 {
			return nil, errDamaged
		}
		src = src[n:]
	}
	if set&1 == 0 {
		return src, nil
	}
	c := coder{data: src, reading: true}
	s.rest = new([moneyTerms]decimal.Decimal)
	for t := range s.rest {
		c.money(&s.rest[t])
	}
	return c.data, c.err
}
