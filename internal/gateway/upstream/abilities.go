package upstream

import (
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/gateway/stage/media"
	"launchpad/internal/provider"
)

// providerAbilities holds what each kind of provider documents. Other endpoints are sent the common formats, and no PDF.
var providerAbilities = map[provider.Kind]media.Abilities{
	provider.Anthropic:  {Formats: []string{"png", "jpeg", "gif", "webp"}, MaxSide: 8000, MaxBytes: 5 << 20, PDFs: true},
	provider.OpenAI:     {Formats: []string{"png", "jpeg", "gif", "webp"}, PDFs: true},
	provider.Gemini:     {Formats: []string{"png", "jpeg", "webp"}, PDFs: true},
	provider.Compatible: {Formats: media.CommonFormats},
}

func (p *providerModel) Abilities(Info) media.Abilities { return providerAbilities[p.model.Kind()] }

// engineFormats holds the formats of image that an engine reads beside the common ones, by its profile's Grammar.
var engineFormats = map[string][]string{
	dialect.GrammarLlamaCpp: {"gif", "bmp"},
	dialect.GrammarXGrammar: {"gif", "bmp", "webp"},
}

func (h *hostedModel) Abilities(info Info) media.Abilities {
	if !info.Profile.Vision {
		return media.Abilities{}
	}
	return media.Abilities{Formats: slices.Concat(media.CommonFormats, engineFormats[info.Profile.Grammar])}
}
