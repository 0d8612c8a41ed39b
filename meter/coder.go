package meter

import (
	"encoding/binary"
	"math/big"
	"slices"

	"github.com/shopspring/decimal"
)

// words are stored as one byte each. The list is part of the store's format and
// must not change: a new word would alter rollups' keys, and renumber the echoes of old records.
var words = []string{
	"", Local, External, Production, Demo, "under 1k", "1k to 8k", "8k to 32k", "32k to 128k", "128k and over",
	string(Answered), string(Cancelled), string(Failed), string(Refused), string(Computed), string(Estimated),
	"messages", "chat", "responses", "embeddings",
}

// A stored text starts with a number. Below firstEcho, that is the index of a
// word. Below firstLength, it is an echo: it repeats an earlier text of the same
// record. From there on, it gives the length of the text that follows.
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
	dst = binary.AppendUvarint(dst, uint64(firstLength+len(text)))
	return append(dst, text...)
}

// cutText is the inverse of appendText. rest is nil if src is empty or damaged.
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
	texts   []string // texts holds what an echo can repeat.
	err     error
}

func (c *coder) fail() {
	c.data = nil
	c.err = errDamaged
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
	*n = N(value)
	c.data = c.data[size:]
}

func text[S ~string](c *coder, s *S) {
	if c.reading {
		*s = S(c.readText())
	} else {
		c.writeText(string(*s))
	}
}

func (c *coder) writeText(s string) {
	if echo := slices.Index(c.texts, s); echo >= 0 {
		c.data = append(c.data, byte(firstEcho+echo))
		return
	}
	c.data = appendText(c.data, s)
	c.rememberText(s)
}

func (c *coder) readText() string {
	if len(c.data) == 0 {
		return ""
	}
	if echo := int(c.data[0]) - firstEcho; echo >= 0 && echo < len(c.texts) {
		c.data = c.data[1:]
		return c.texts[echo]
	}
	read, rest := cutText(c.data)
	if rest == nil {
		c.fail()
		return ""
	}
	c.data = rest
	s := string(read)
	c.rememberText(s)
	return s
}

// rememberText lets later texts of the record echo s.
func (c *coder) rememberText(s string) {
	if len(c.texts) < firstLength-firstEcho && !slices.Contains(words, s) {
		c.texts = append(c.texts, s)
	}
}

// flags codes booleans as the bits of one number.
func (c *coder) flags(flags ...*bool) {
	var set int64
	for i, flag := range flags {
		set |= one(*flag) << i
	}
	number(c, &set)
	if c.reading {
		for i, flag := range flags {
			*flag = set>>i&1 == 1
		}
	}
}

// id codes an id of a fixed length, which takes one byte if it is zero.
func (c *coder) id(id []byte) {
	var raw string
	if slices.Max(id) > 0 {
		raw = string(id)
	}
	text(c, &raw)
	if c.reading {
		copy(id, raw)
	}
}

// section codes a part that most rows lack.
func section[T any](c *coder, part **T, code func(*T, *coder)) {
	present := *part != nil
	c.flags(&present)
	if !present {
		return
	}
	if c.reading {
		*part = new(T)
	}
	code(*part, c)
}

// each codes a list: its length, and then its items.
func each[T any](c *coder, items *[]T, code func(*T)) {
	n := len(*items)
	number(c, &n)
	if c.reading {
		*items = make([]T, max(0, min(n, len(c.data))))
	}
	for i := range *items {
		code(&(*items)[i])
	}
}

// A stored amount starts with a number whose low two bits are one of these forms, and whose other bits are its exponent.
const (
	noAmount = iota
	zeroAmount
	shortAmount // The coefficient follows as a number.
	longAmount  // The coefficient follows as a text of digits.
)

// maxExponent is far beyond any real amount's. Adding an amount with a damaged exponent could take gigabytes.
const maxExponent = 1000

// optional codes an amount that may be nil.
func (c *coder) optional(amount **decimal.Decimal) {
	switch {
	case c.reading:
		if read, present := c.readAmount(); present {
			*amount = new(read)
		}
	case *amount == nil:
		c.data = binary.AppendVarint(c.data, noAmount)
	default:
		c.writeAmount(**amount)
	}
}

func (c *coder) money(amount *decimal.Decimal) {
	if c.reading {
		*amount, _ = c.readAmount()
	} else {
		c.writeAmount(*amount)
	}
}

func (c *coder) writeAmount(amount decimal.Decimal) {
	if amount.IsZero() {
		c.data = binary.AppendVarint(c.data, zeroAmount)
		return
	}
	exponentBits := int64(amount.Exponent()) << 2
	if coefficient, fits := wholeUnits(amount, amount.Exponent()); fits {
		c.data = binary.AppendVarint(c.data, exponentBits|shortAmount)
		c.data = binary.AppendVarint(c.data, coefficient)
		return
	}
	c.data = binary.AppendVarint(c.data, exponentBits|longAmount)
	c.writeText(amount.Coefficient().String())
}

func (c *coder) readAmount() (amount decimal.Decimal, present bool) {
	var head int64
	number(c, &head)
	exponent := head >> 2
	if exponent < -maxExponent || exponent > maxExponent {
		c.fail()
		return amount, false
	}
	switch head & 3 {
	case noAmount:
		return amount, false
	case shortAmount:
		var coefficient int64
		number(c, &coefficient)
		amount = decimal.New(coefficient, int32(exponent))
	case longAmount:
		coefficient, ok := new(big.Int).SetString(c.readText(), 10)
		if !ok {
			c.fail()
			return amount, false
		}
		amount = decimal.NewFromBigInt(coefficient, int32(exponent))
	}
	return amount, true
}
