package guard

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"time"

	"launchpad/internal/dialect/span"
)

const (
	// A placeholder is its prefix and twelve hex digits. It needs no escaping in JSON, a shell or a tool's name.
	placeholderPrefix = "LP_SECRET_"
	placeholderLength = len(placeholderPrefix) + 12

	// maxSecrets bounds the different secrets of one request.
	maxSecrets = 20_000
	// scanLimit bounds the time that one body's scan takes, with its wait for the client's other scans.
	scanLimit = time.Minute
	// largestKept is the largest body whose decoded texts are kept from its scan to its masking, which saves decoding them again.
	largestKept = 1 << 20
	// fewSecrets is how many can be searched for one by one in less time than the replacer takes.
	fewSecrets = 16
)

// These say that a body was not screened, and must not be sent.
var (
	ErrTooMany = fmt.Errorf("it holds more than %d different secrets", maxSecrets)
	ErrTooSlow = errors.New("it could not be checked for secrets within a minute")
)

type secret struct{ kind, value string }

// A Finding says that a body holds a secret in some place.
type Finding struct {
	Kind, Place string
	placeholder string
}

// Screen guards one request. It is not safe for concurrent use.
type Screen struct {
	guard  *Guard
	name   string
	client *client
	rules  *rules

	// secrets holds all that is known to be one, by value and by placeholder.
	secrets       map[string]secret
	byPlaceholder map[string]secret
	// replacer replaces them all, and is nil after one has been added. digest identifies the set.
	replacer *strings.Replacer
	digest   uint64
	// sent holds the secrets whose placeholders a body has had. Only those are put back.
	sent map[string]secret
	// conversation is the key under which sent is kept between turns, or 0.
	conversation uint64
}

// Screen returns the screen of a client's request, under the policies that are in force now.
func (g *Guard) Screen(clientName, team string) *Screen {
	s := &Screen{
		guard: g, name: clientName, client: g.client(clientName), rules: g.rulesFor(team),
		secrets: map[string]secret{}, byPlaceholder: map[string]secret{}, sent: map[string]secret{},
	}
	s.KnowSecretsOf(clientName)
	return s
}

// IsOn reports whether the policy looks for anything.
func (s *Screen) IsOn() bool { return len(s.rules.detectors) > 0 }

// Refuses reports whether the policy is to refuse a request with secrets, and not to replace them.
func (s *Screen) Refuses() bool { return s.rules.Refuse }

func (s *Screen) add(found secret) {
	if _, known := s.secrets[found.value]; !known {
		s.secrets[found.value] = found
		s.digest += maphash.String(s.guard.seed, found.value)
		s.replacer = nil
	}
}

// Mask returns a JSON object with placeholders for its secrets, which is body itself if it has none.
// A secret that is recognized in one place is replaced in all, and in every body that follows.
func (s *Screen) Mask(ctx context.Context, body []byte) ([]byte, []Finding, error) {
	if !s.IsOn() {
		return body, nil, nil
	}
	items, err := s.learn(ctx, body)
	if err != nil || len(s.secrets) == 0 {
		return body, nil, err
	}
	var findings []Finding
	masked := splicer{source: body}
	for _, it := range items {
		// No secrets under this key says that the item has none of those that are known.
		key := it.hash ^ s.digest
		if _, isClean := s.guard.scanned().GetIfPresent(key); isClean {
			continue
		}
		if it.texts != nil && !slices.ContainsFunc(it.texts, s.mayHoldSecret) {
			s.guard.scanned().Set(key, nil)
			continue
		}
		edited, err := it.edit(func(f field) ([]byte, error) {
			return s.replace(f.text, func(found secret, placeholder string) {
				findings = append(findings, Finding{found.kind, it.describe(f.part), placeholder})
			}), ctx.Err()
		})
		switch {
		case err != nil:
			return nil, nil, err
		case edited == nil:
			s.guard.scanned().Set(key, nil)
		default:
			masked.replace(it.start, it.start+len(it.raw), edited)
		}
	}
	if len(findings) == 0 {
		return body, nil, nil
	}
	s.rememberSent()
	return masked.result(), findings, nil
}

// MaskText is Mask for a plain text, whose place is given.
func (s *Screen) MaskText(ctx context.Context, text, place string) (string, []Finding, error) {
	masked, findings, err := s.Mask(ctx, asBody(text))
	for i := range findings {
		findings[i].Place = place
	}
	return span.Outline(masked, 1).Get("text").String(), findings, err
}

// Learn notes the secrets of a body that is not sent, so that they are recognized in what is.
func (s *Screen) Learn(ctx context.Context, body []byte) (err error) {
	if s.IsOn() {
		_, err = s.learn(ctx, body)
	}
	return err
}

// LearnText is Learn for a plain text.
func (s *Screen) LearnText(ctx context.Context, text string) error { return s.Learn(ctx, asBody(text)) }

func asBody(text string) []byte {
	return append(span.AppendText(nil, `{"text":`, span.Escape(text)), '}')
}

// learn adds a body's secrets to those that are known. It scans only the items that it has not seen before.
func (s *Screen) learn(ctx context.Context, body []byte) ([]item, error) {
	var seed maphash.Hash
	seed.SetSeed(s.guard.seed)
	_, _ = seed.WriteString(s.name + "\x00" + s.rules.source) // A hash takes every write.
	items, err := split(body, seed)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, scanLimit, ErrTooSlow)
	defer cancel()
	for i := range items {
		it := &items[i]
		secrets, known := s.guard.scanned().GetIfPresent(it.hash)
		if !known {
			secrets, err = s.scan(ctx, it, len(body) <= largestKept)
			if err != nil {
				return nil, cmp.Or(context.Cause(ctx), err)
			}
			s.guard.scanned().Set(it.hash, secrets)
		}
		for _, found := range secrets {
			s.add(found)
		}
		if len(s.secrets) > maxSecrets {
			return nil, ErrTooMany
		}
	}
	return items, nil
}

func (s *Screen) scan(ctx context.Context, it *item, keepTexts bool) (secrets []secret, err error) {
	if err := s.client.scanning.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.client.scanning.Release(1)
	seen := map[string]bool{}
	_, err = it.edit(func(f field) ([]byte, error) {
		if keepTexts {
			it.texts = append(it.texts, f.text)
		}
		text, start := f.withName()
		for piece := range inPieces(text) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			for _, m := range s.rules.find(text[piece.start:piece.end]) {
				value := string(text[piece.start+m.Start : piece.start+m.End])
				isWhole := piece.start+m.Start >= start && piece.start+m.End <= start+len(f.text) && piece.owns(m.Start)
				if isWhole && !seen[value] {
					seen[value] = true
					secrets = append(secrets, secret{m.Kind, value})
				}
			}
			if len(secrets) > maxSecrets {
				return nil, ErrTooMany
			}
		}
		return nil, nil
	})
	return secrets, err
}

// mayHoldSecret reports false only of a text that has none of the known secrets.
func (s *Screen) mayHoldSecret(text []byte) bool {
	if len(s.secrets) > fewSecrets {
		return true
	}
	for value := range s.secrets {
		if bytes.Contains(text, []byte(value)) {
			return true
		}
	}
	return false
}

// replace returns a text with placeholders for the known secrets, or nil if it has none. It reports each different one.
func (s *Screen) replace(text []byte, report func(found secret, placeholder string)) []byte {
	if !s.mayHoldSecret(text) {
		return nil
	}
	if s.replacer == nil {
		s.prepareReplacer()
	}
	replaced := s.replacer.Replace(string(text))
	if replaced == string(text) {
		return nil
	}
	// A placeholder that the text came with does not count, or whoever had seen one could have its secret put back.
	cameWith := map[string]int{}
	for _, placeholder := range placeholdersIn(text) {
		cameWith[placeholder]++
	}
	reported := map[string]bool{}
	masked := []byte(replaced)
	for _, placeholder := range placeholdersIn(masked) {
		if cameWith[placeholder] > 0 {
			cameWith[placeholder]--
			continue
		}
		if found, ok := s.byPlaceholder[placeholder]; ok && !reported[placeholder] {
			reported[placeholder] = true
			s.sent[placeholder] = found
			report(found, placeholder)
		}
	}
	return masked
}

func (s *Screen) prepareReplacer() {
	longestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) }
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(s.secrets), longestFirst) {
		placeholder := s.placeholder(value)
		s.byPlaceholder[placeholder] = s.secrets[value]
		pairs = append(pairs, value, placeholder)
	}
	s.replacer = strings.NewReplacer(pairs...)
}

// placeholder is the same for one client's secret in every turn. Without the key, it cannot be used to test a guess.
func (s *Screen) placeholder(value string) string {
	mac := hmac.New(sha256.New, s.guard.key)
	fmt.Fprintf(mac, "placeholder\x00%s\x00%s", s.name, value)
	return (placeholderPrefix + hex.EncodeToString(mac.Sum(nil)))[:placeholderLength]
}
