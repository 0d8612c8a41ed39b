package chattemplate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"launchpad/internal/dialect"
)

func TestTheTemplateIsFoundWhereverModelsKeepIt(t *testing.T) {
	for want, files := range map[Template]map[string]string{
		"file":  {"chat_template.jinja": "file{# a note #}", "tokenizer_config.json": `{"chat_template":"old"}`},
		"image": {"chat_template.json": `{"chat_template":"image"}`, "tokenizer_config.json": `{}`},
		"tools": {"tokenizer_config.json": `{"chat_template":[{"name":"default","template":"plain"},{"name":"tool_use","template":"tools"}]}`},
		"plain": {"tokenizer_config.json": "\ufeff" + `{"chat_template":[{"name":"default","template":"plain"}]}`},
		"":      {"tokenizer_config.json": `{"chat_template":`},
	} {
		dir := t.TempDir()
		for name, text := range files {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got := Read(dir); got != want {
			t.Errorf("want %q, got %q", want, got)
		}
	}
}

func TestEveryLevelOfEffortBecomesOneThatTheTemplateTakes(t *testing.T) {
	// The levels are for none, minimal, low, medium, high, xhigh and max.
	for source, want := range map[string]string{
		`{# reasoning_effort: "low" or "high" #}{{ messages }}`:                                  "",
		`{%- set reasoning_effort = reasoning_effort|default("medium") %}{{ reasoning_effort }}`: "low low low medium high high high",
		`{%- set e = 'high' if reasoning_effort == 'high' else 'max' -%}{% if x == 'low' %}`:     "high high high high high max max",
		`{% if reasoning_effort not in ['none', 'high'] %}{{ raise_exception('no') }}`:           "none high high high high high high",
		`{% set effort = reasoning_effort %}{% if effort not in ('xhigh', 'medium', 'low') %}`:   "low low low medium xhigh xhigh xhigh",
	} {
		efforts := NearestEfforts(New(source).EffortLevels())
		var got []string
		for _, level := range Levels {
			got = append(got, efforts[level])
		}
		if strings.TrimSpace(strings.Join(got, " ")) != want {
			t.Errorf("%s: got %q", source, got)
		}
	}
}

func TestATemplateThatOnlyStripsThinkTagsDoesNotThink(t *testing.T) {
	const strips = `{% set text = message.content.split('</think>')[-1].split('<think>')[-1] %}{{ message.thinking }}{% if add_generation_prompt %}`
	for source, want := range map[string]bool{
		strips + `assistant`:        false,
		strips + `assistant<think>`: true,
		`{% if enable_thinking is false %}<think></think>{% endif %}`: true,
	} {
		if New(source).Thinks() != want {
			t.Errorf("%s: want %t", source, want)
		}
	}
}

func TestRulesAreReadFromWhatATemplateRefuses(t *testing.T) {
	for source, want := range map[string]dialect.Template{
		``: {},
		`{% for call in message.tool_calls %}{{ message.tool_calls[0] }}{{ message.role }}`:                            {},
		`{{ raise_exception("Conversation roles must alternate") }}{{ raise_exception('System role not supported') }}`: {Alternates: true, NoToolRole: true, NoSystemRole: true},
		`{% if tool_call.id|length != 9 %}`: {CallIDs: dialect.NineCharacterIDs},
		`<|tool_call_argument_begin|>`:      {CallIDs: dialect.NumberedIDs},
		`{% set call = message.tool_calls[0] %}{{ raise_exception("Cannot pass both content and thinking") }}`: {SingleCall: true, NoTextBesideReasoning: true},
	} {
		if got := New(source).Rules(); got != want {
			t.Errorf("%s: got %+v", source, got)
		}
	}
}
