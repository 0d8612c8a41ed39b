package pricing

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
)

// Tokens is one request's usage, or a sum of many, as disjoint counts.
type Tokens struct {
	Fresh      int64 `json:"fresh_input_tokens"`
	CacheRead  int64 `json:"cache_read_tokens"`
	CacheWrite int64 `json:"cache_write_tokens"`
	Output     int64 `json:"output_tokens"`
	// CacheWrite1h is the part of CacheWrite that is kept for an hour.
	CacheWrite1h int64 `json:"cache_write_1h_tokens,omitempty"`
}

// Prompt is the whole prompt, cached or not.
func (t Tokens) Prompt() int64 { return t.Fresh + t.CacheRead + t.CacheWrite }

// MaxTokens is where a sum of tokens stops growing. No real traffic comes near
// it, and all the kinds of token can still be added together without overflow.
const MaxTokens = 1 << 60

// Add returns the sum of t and u, with no count further than MaxTokens from 0.
func (t Tokens) Add(u Tokens) Tokens {
	sum := Tokens{t.Fresh + u.Fresh, t.CacheRead + u.CacheRead, t.CacheWrite + u.CacheWrite, t.Output + u.Output, t.CacheWrite1h + u.CacheWrite1h}
	return sum.Clamp(-MaxTokens, MaxTokens)
}

// Clamp returns t with each count brought into the range from least to most.
func (t Tokens) Clamp(least, most int64) Tokens {
	clamp := func(count int64) int64 { return min(max(count, least), most) }
	return Tokens{clamp(t.Fresh), clamp(t.CacheRead), clamp(t.CacheWrite), clamp(t.Output), clamp(t.CacheWrite1h)}
}

// Rates are a model's prices, in dollars per million tokens. A nil cache rate
// is blank, which means the input rate; blank and 0 differ.
type Rates struct {
	Input      decimal.Decimal  `json:"input_per_million"`
	CacheRead  *decimal.Decimal `json:"cache_read_per_million"`
	CacheWrite *decimal.Decimal `json:"cache_write_per_million"`
	Output     decimal.Decimal  `json:"output_per_million"`
	// CacheWrite1h prices what is kept for an hour. Blank means the cache-write rate.
	CacheWrite1h *decimal.Decimal `json:"cache_write_1h_per_million,omitempty"`
}

func (r Rates) orInput(rate *decimal.Decimal) decimal.Decimal {
	if rate == nil {
		return r.Input
	}
	return *rate
}

// Kind is a kind of token that has a rate of its own.
type Kind int

// The kinds.
const (
	Fresh Kind = iota
	CacheRead
	CacheWrite
	CacheWrite1h
	Output
	kinds
)

func (k Kind) String() string {
	return [kinds]string{"fresh input", "cache reads", "cache writes", "one-hour cache writes", "output"}[k]
}

// RateName is the name of the kind's rate in JSON, forms and files.
func (k Kind) RateName() string {
	return [kinds]string{"input_per_million", "cache_read_per_million", "cache_write_per_million", "cache_write_1h_per_million", "output_per_million"}[k]
}

// ByKind has a rate for each kind of token.
type ByKind [kinds]decimal.Decimal

// ByKind fills in the blank rates.
func (r Rates) ByKind() ByKind {
	return ByKind{r.Input, r.orInput(r.CacheRead), r.orInput(r.CacheWrite), r.orInput(cmp.Or(r.CacheWrite1h, r.CacheWrite)), r.Output}
}

// Equal reports whether two sets of rates charge the same.
func (r Rates) Equal(s Rates) bool {
	a, b := r.ByKind(), s.ByKind()
	return slices.EqualFunc(a[:], b[:], decimal.Decimal.Equal)
}

func (k ByKind) rates() Rates {
	return Rates{k[Fresh], &k[CacheRead], &k[CacheWrite], k[Output], &k[CacheWrite1h]}
}

// ByKind counts each token once.
func (t Tokens) ByKind() [kinds]int64 {
	return [...]int64{t.Fresh, t.CacheRead, t.CacheWrite - t.CacheWrite1h, t.CacheWrite1h, t.Output}
}

// Charge is what count tokens cost at a rate per million.
func Charge(count int64, rate decimal.Decimal) decimal.Decimal {
	return decimal.New(count, -6).Mul(rate)
}

// Cost is the estimated cost: each kind of token at its own rate.
func (r Rates) Cost(t Tokens) decimal.Decimal {
	rates := r.ByKind()
	cost := Charge(t.Fresh, r.Input)
	for kind, count := range t.ByKind() {
		if count != 0 && Kind(kind) != Fresh {
			cost = cost.Add(Charge(count, rates[kind]))
		}
	}
	return cost
}

// List is the list price: the whole prompt at the input rate, plus the output.
func (r Rates) List(t Tokens) decimal.Decimal {
	return Charge(t.Prompt(), r.Input).Add(Charge(t.Output, r.Output))
}

// DearestInput is the most that a prompt token can cost. Only a provider writes to a cache.
func (r Rates) DearestInput(writes bool) decimal.Decimal {
	rates := r.ByKind()
	dearest := r.Input
	others := []Kind{CacheRead}
	if writes {
		others = []Kind{CacheRead, CacheWrite, CacheWrite1h}
	}
	for _, kind := range others {
		if rates[kind].GreaterThan(dearest) {
			dearest = rates[kind]
		}
	}
	return dearest
}

// TypedRates are rates as someone wrote them in a form, a request or the config file.
type TypedRates struct {
	Input      string `mapstructure:"input_per_million"`
	CacheRead  string `mapstructure:"cache_read_per_million"`
	CacheWrite string `mapstructure:"cache_write_per_million"`
	Output     string `mapstructure:"output_per_million"`
}

// Parse reads the rates. Input and output are required.
func (t TypedRates) Parse() (r Rates, err error) {
	r.Input, err = ParseAmount("input_per_million", t.Input)
	if err != nil {
		return r, err
	}
	r.CacheRead, err = parseOptional("cache_read_per_million", t.CacheRead)
	if err != nil {
		return r, err
	}
	r.CacheWrite, err = parseOptional("cache_write_per_million", t.CacheWrite)
	if err != nil {
		return r, err
	}
	r.Output, err = ParseAmount("output_per_million", t.Output)
	return r, err
}

func parseOptional(field, typed string) (*decimal.Decimal, error) {
	if strings.TrimSpace(typed) == "" {
		return nil, nil
	}
	rate, err := ParseAmount(field, typed)
	return &rate, err
}

// HostedDefaults completes the rates that the operator set for hosted models.
// A cache-read rate that is left out is a tenth of the input rate.
func HostedDefaults(set TypedRates) (Rates, error) {
	set.Input = cmp.Or(set.Input, "0.15")
	set.Output = cmp.Or(set.Output, "0.60")
	r, err := set.Parse()
	if r.CacheRead == nil {
		r.CacheRead = new(r.Input.Shift(-1))
	}
	return r, err
}
