package pricing

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/problem"
)

// liteEntry is one model of LiteLLM's model_prices_and_context_window.json.
type liteEntry map[string]any

func (e liteEntry) text(name string) string {
	text, _ := e[name].(string)
	return strings.TrimSpace(text)
}

func (e liteEntry) word(name string) string { return strings.ToLower(e.text(name)) }

func (e liteEntry) size(name string) int64 {
	// Anything but a number of tokens means that the size is unknown.
	size, _ := parseTokens(name, fmt.Sprint(e[name]))
	return size
}

// liteRate matches the name of a rate per token: its kind, its threshold in thousands and its service class.
var liteRate = regexp.MustCompile(`^(input_cost_per_token|cache_read_input_token_cost|cache_creation_input_token_cost(?:_above_1hr)?|output_cost_per_token)(?:_above_(\d{1,6})k_tokens)?(?:_([a-z]+))?$`)

// notByText matches models that are charged for more than text tokens, or by a price that only one account has.
var notByText = regexp.MustCompile(`audio|-tts|omni|genie|robotics|deep-research|-search-|gemma|-exp-|/ft:`)

var liteKinds = map[string]Kind{
	"input_cost_per_token": Fresh, "cache_read_input_token_cost": CacheRead, "cache_creation_input_token_cost": CacheWrite,
	"cache_creation_input_token_cost_above_1hr": CacheWrite1h, "output_cost_per_token": Output,
}

// Skipped is the entries of a price file that were left out for one reason.
type Skipped struct {
	Reason string   `json:"reason"`
	Models []string `json:"models" doc:"As the file names them."`
}

// The reasons.
const (
	otherProvider = "the provider is not Anthropic, OpenAI, Gemini or a compatible endpoint that was added under the file's name for it"
	notText       = "not a text or embedding model that is charged by its tokens alone"
	retired       = "retired"
	ownAlias      = "LiteLLM's own name for another model, which the provider does not have"
	noRates       = "no price for input and output tokens"
)

// parseLiteLLM takes the text and embedding models, of the Vendors and of those
// endpoints, that have a price and are not retired by today.
func parseLiteLLM(text []byte, today string, endpoints []string) (Catalog, []Skipped, error) {
	var file map[string]any
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	if err := d.Decode(&file); err != nil {
		return nil, nil, problem.Invalid(fileField, "is not LiteLLM's price JSON: %v", err)
	}
	// This entry is the file's own legend.
	delete(file, "sample_spec")
	b := builder{}
	left := map[string][]string{}
	// Backward, so that "gemini/x" comes before its duplicate "gemini-x".
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(file))) {
		var e liteEntry
		e, _ = file[name].(map[string]any)
		target := e.text("alias_of")
		if target != "" {
			e, _ = file[target].(map[string]any)
		}
		vendor := e.word("litellm_provider")
		key := strings.ToLower(vendor + "/" + strings.TrimPrefix(name, vendor+"/"))
		if _, seen := b[key]; seen {
			continue
		}
		reason := e.skipReason(key, today, endpoints)
		// A vendor's own moving name has an entry with rates, and is no alias.
		if reason == "" && target != "" && strings.HasSuffix(key, "-latest") {
			reason = ownAlias
		}
		if reason == "" {
			if err := b.addEntry(key, e); err != nil {
				return nil, nil, problem.Invalid(fileField, "%s: %v", name, err)
			}
		}
		if _, taken := b[key]; !taken {
			reason = cmp.Or(reason, noRates)
			left[reason] = append(left[reason], name)
		}
	}
	var skipped []Skipped
	for _, reason := range slices.Sorted(maps.Keys(left)) {
		slices.Reverse(left[reason])
		skipped = append(skipped, Skipped{reason, left[reason]})
	}
	c, err := b.catalog()
	return c, skipped, err
}

// skipReason is the reason to skip the entry, or "".
func (e liteEntry) skipReason(key, today string, endpoints []string) string {
	vendor := e.word("litellm_provider")
	known := slices.Contains(Vendors, vendor)
	switch ends := isoDate.FindString(e.text("deprecation_date")); {
	case !known && !slices.Contains(endpoints, vendor):
		return otherProvider
	case !listKey.MatchString(key), known && (strings.Count(key, "/") > 1 || notByText.MatchString(key)),
		!slices.Contains([]string{"chat", "responses", "embedding", ""}, e.word("mode")):
		return notText
	case ends != "" && ends < today:
		return retired
	}
	return ""
}

func (b builder) addEntry(key string, e liteEntry) error {
	tiers, err := e.tiers()
	base := tiers[tierScope{}]
	// The file gives 0 for models that are charged by something other than tokens.
	if err != nil || base[Fresh] == nil || base[Fresh].IsZero() {
		return err
	}
	if base[Output] == nil && e.word("mode") != "embedding" {
		return nil
	}
	base[Output] = cmp.Or(base[Output], new(decimal.Zero))
	tiers[tierScope{}] = base
	about := Listing{ContextTokens: e.size("max_input_tokens"), MaxOutput: e.size("max_output_tokens"), SourceURL: webAddress.FindString(e.text("source"))}
	for of, rates := range tiers {
		if rates[Fresh] == nil {
			continue
		}
		// A rate that a tier leaves out keeps its proportion to the input rate.
		for kind, rate := range base {
			if rates[kind] == nil && rate != nil {
				rates[kind] = new(proportion(*rate, *base[Fresh], *rates[Fresh]))
			}
		}
		if err := b.add(key, Tier{of.class, of.above, rates.rates()}, about); err != nil {
			return err
		}
	}
	return nil
}

// tierScope is the requests that a tier prices.
type tierScope struct {
	class string
	above int64
}

func (e liteEntry) tiers() (map[tierScope]givenRates, error) {
	tiers := map[tierScope]givenRates{}
	for name, value := range e {
		match := liteRate.FindStringSubmatch(name)
		if match == nil || match[3] == "batches" || value == nil {
			continue
		}
		rate, err := liteNumber(name, value)
		if err != nil {
			return nil, err
		}
		thousands, _ := strconv.ParseInt(match[2], 10, 64) // 0 if there is no threshold
		of := tierScope{match[3], 1000 * thousands}
		rates := tiers[of]
		// The file's numbers were once floats, so they are rounded.
		rates[liteKinds[match[1]]] = new(rate.Shift(6).Round(9))
		tiers[of] = rates
	}
	// Anthropic's fast mode is given as a multiple of every rate.
	if extra, _ := e["provider_specific_entry"].(map[string]any); extra["fast"] != nil && tiers[tierScope{}][Fresh] != nil {
		times, err := liteNumber("fast", extra["fast"])
		if err != nil {
			return nil, err
		}
		tiers[tierScope{class: "fast"}] = givenRates{Fresh: new(tiers[tierScope{}][Fresh].Mul(times))}
	}
	return tiers, nil
}

func liteNumber(name string, value any) (decimal.Decimal, error) {
	text, _ := value.(string)
	if number, ok := value.(json.Number); ok {
		text = number.String()
	}
	if !decimalPoint.MatchString(text) || len(text) > 4*maxDigits {
		return decimal.Zero, problem.Invalid(name, "%.40v is not a number of 0 or more", value)
	}
	number, err := decimal.NewFromString(text)
	if err == nil && number.GreaterThan(decimal.New(1, 3)) {
		err = problem.Invalid(name, "%s is too great", text)
	}
	return number, err
}
