package chat_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
)

func errorSaying(status int, message string) *dialect.Error {
	body, _ := json.Marshal(map[string]any{"error": map[string]string{"message": message}})
	return chat.ReadError(status, body)
}

func TestQuotedOutputDecidesNothing(t *testing.T) {
	for _, frame := range []string{
		`error parsing tool call: raw='{"path":"%s"', err=unexpected end of JSON input`,
		`Failed to parse input at pos 12: %s`,
		`Failed to parse tool call arguments as JSON: [json.exception.parse_error.101] last read: '"%s'`,
		`could not decode the model's response: %s`,
		`worker died on "it's %s, isn't it"`,
		`unexpected token near: %s`,
		"sampling failed at `%s",
		`bad state <function=Write>%s`,
	} {
		for _, quoted := range []string{
			"db/schema.sql", "invalid schema", "chat template", "Jinja", "prompt is too long: 9 tokens > 8 maximum",
			"maximum context length is 10 tokens", "invalid_request", `a' b" roles must alternate`, `{"error":{"message":"prompt is too long"}}`,
		} {
			for _, status := range []int{200, 500} {
				if e := errorSaying(status, fmt.Sprintf(frame, quoted)); e.Status != 502 || !e.Retryable() {
					t.Errorf("%d %s: got %+v", status, fmt.Sprintf(frame, quoted), *e)
				}
			}
		}
	}
	if e := errorSaying(400, `Invalid value: 'the prompt is too long'. Supported values are: 'a'.`); e.Status != 400 || e.Code != "" {
		t.Errorf("a quoted value: got %+v", *e)
	}
}

func TestOutputThatCannotBeParsedIsRetriedUnderAnyStatus(t *testing.T) {
	for _, body := range []string{
		`{"error":{"message":"Failed to call a function. Please adjust your prompt.","type":"invalid_request_error","code":"tool_use_failed"}}`,
		`{"error":{"message":"1 validation error for list[function-wrap[__log_extra_fields__()]]\n  Invalid JSON: EOF","type":"BadRequestError"}}`,
	} {
		if e := chat.ReadError(400, []byte(body)); !e.Retryable() {
			t.Errorf("%s: got %+v", body, *e)
		}
	}
}

func TestAnOverflowIsKnownInEveryServersWords(t *testing.T) {
	for words, lengths := range map[string][2]int64{
		"Your input exceeds the context window of this model.":                                                            {},
		"Input tokens exceed the configured limit of 800 tokens. Your messages resulted in 900 tokens.":                   {900, 800},
		"This model's maximum prompt length is 800 but the request contains 900 tokens.":                                  {900, 800},
		"Please reduce the length of the messages or completion.":                                                         {},
		"The number of tokens to keep from the initial prompt is greater than the context length":                         {},
		"Trying to keep the first 900 tokens when context the overflows. It is loaded with context length of only 800.":   {0, 800},
		"prompt token count of 900 exceeds the limit of 800":                                                              {900, 800},
		"invalid params, context window exceeds limit":                                                                    {},
		"Invalid request: Your request exceeded model token limit: 800 (requested: 900)":                                  {0, 800},
		"Prompt contains 900 tokens and 0 draft tokens, too large for model with 800 maximum context length":              {900, 800},
		"Input validation error: `inputs` tokens + `max_new_tokens` must be <= 800. Given: 900 `inputs` tokens and 1":     {900, 800},
		"Range of input length should be [1, 800]":                                                                        {},
		"Input is too long for requested model.":                                                                          {},
		"the input length exceeds the context length":                                                                     {},
		"Prompt exceeds max length":                                                                                       {},
		"Prompt 超长":                                                                                                       {},
		"Input length (900) exceeds model's maximum context length (800).":                                                {900, 800},
		"The conversation is too long for this model":                                                                     {},
		"max_tokens must be at least 1, got -100.":                                                                        {},
		"input (900 tokens) is too large to process. increase the physical batch size (current batch size: 800)":          {900, 800},
		"'max_tokens' is too large: 9. This model's maximum context length is 800 tokens and it has 795 input tokens":     {795, 800},
		`BadRequestError: Error code: 400 - {'error': {'message': "This model's maximum context length is 800 tokens."}}`: {0, 800},
	} {
		for _, status := range []int{400, 413, 422, 500} {
			if e := errorSaying(status, words); e.Code != dialect.CodeContextLength || [2]int64{e.Prompt, e.Window} != lengths {
				t.Errorf("%d %s: got %+v", status, words, *e)
				break
			}
		}
	}
	relayed := `{"error":{"message":"Provider returned error","metadata":{"raw":"{\"error\":{\"message\":\"prompt is too long\"}}"}}}`
	if e := chat.ReadError(400, []byte(relayed)); e.Code != dialect.CodeContextLength {
		t.Errorf("through a reseller: got %+v", *e)
	}
}

func TestOtherLimitsAreNoOverflow(t *testing.T) {
	for _, words := range []string{
		"Request too large on tokens per minute (TPM): Limit 6000, Requested 9000, please reduce the length of the messages",
		"max_tokens: 100000 > 64000, which is the maximum allowed number of output tokens",
		"max_tokens is too large: 9000. This model supports at most 4096 completion tokens",
		"input image is too large", "Invalid 'tools[0].function.name': string too long.", "Invalid tool call id",
	} {
		if e := errorSaying(400, words); e.Status != 400 || e.Code != "" {
			t.Errorf("%s: got %+v", words, *e)
		}
	}
}

func TestATemplatesRefusalIsTheRequestsFault(t *testing.T) {
	for _, words := range []string{
		"\n------------\nWhile executing CallExpression at line 9, column 3 in source:\n...{{ raise_exception('Bad tool call') }}\nError: Jinja Exception: no 'tool'",
		"Tool call IDs should be alphanumeric strings with length 9!", "System role not supported", "JSON schema conversion failed:\nUnrecognized schema: 1",
		"Unable to generate parser for this template. Automatic parser generation failed", "Failed to initialize samplers: failed to parse grammar",
	} {
		if e := errorSaying(500, words); e.Status != 400 || e.Code != "" {
			t.Errorf("%s: got %+v", words, *e)
		}
	}
}
