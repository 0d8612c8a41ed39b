//go:build !race

// The race detector changes what is allocated, and makes pools forget at random.

package dialect_test

import (
	"encoding/base64"
	"errors"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/embeddings"
	"launchpad/internal/gateway/cache"
)

// What a request may allocate, garbage included.
const (
	bytesPerBodyByte = 6
	// fixedBytes is mostly for the index of a small body with many values.
	fixedBytes = 6 << 20
	// maxExcess is for a small body with as many pieces as the limits allow. The gateway learns of it from Footprint.
	maxExcess = 32 << 20
)

// shape is a hostile request. Its members hold one «unit», which is repeated, and in which # is a running number.
type shape struct {
	codec   dialect.Codec
	members string
}

// build repeats the unit count times, and pads the body with white space up to size.
func (s shape) build(count, size int) []byte {
	before, rest, _ := strings.Cut(s.members, "«")
	unit, after, _ := strings.Cut(rest, "»")
	request := body(s.codec, before+"«"+after)
	before, after, _ = strings.Cut(string(request), "«")
	var b strings.Builder
	b.WriteString(before)
	if strings.Contains(unit, "#") {
		for i := range count {
			b.WriteString(strings.ReplaceAll(unit, "#", strconv.Itoa(i)))
		}
	} else {
		b.WriteString(strings.Repeat(unit, count))
	}
	b.WriteString(after[:len(after)-1])
	b.WriteString(strings.Repeat(" ", max(0, size-b.Len())))
	return []byte(b.String() + "}")
}

func (s shape) accepts(count, size int) bool {
	defer runtime.GC()
	_, err := s.codec.ReadRequest(s.build(count, size))
	return err == nil
}

func (s shape) unitSize() int {
	return strings.Index(s.members, "»") - strings.Index(s.members, "«") - len("«")
}

func hostileShapes() map[string]shape {
	var (
		user      = func(parts string) string { return `"messages":[{"role":"user","content":[` + parts + `]}]` }
		assistant = func(parts string) string { return `"messages":[{"role":"assistant","content":[` + parts + `]}]` }
		calls     = func(list string) string { return `"messages":[{"role":"assistant","tool_calls":[` + list + `]}]` }
		arguments = func(text string) string {
			return calls(`{"id":"a","function":{"name":"f","arguments":"` + text + `"}}`)
		}
		schema   = func(members string) string { return `"tools":[{"name":"f","input_schema":{` + members + `}}]` }
		input    = func(items string) string { return `"input":[` + items + `{"role":"user","content":"a"}]` }
		textFile = func(three string) string {
			return user(`{"type":"file","file":{"file_data":"data:text/plain;base64,\/\/\/\/«` + base64.StdEncoding.EncodeToString([]byte(three)) + `»"}}`)
		}
		loaded = func(tool string) string {
			return `"tools":[{"name":"g"},{"name":"f","defer_loading":true,` + tool + `}],` + user(`{"type":"tool_reference","tool_name":"f"}`)
		}
		tools = func(members string) string {
			return `"tools":[«{"name":"#","input_schema":{` + members + `}},»{"name":"f"}]`
		}
		long = strings.Repeat("a.", 500)
	)
	const (
		text   = `{"type":"text","text":"a"}`
		turn   = `{"role":"user","content":"a"}`
		quotes = `«\"»`
	)
	return map[string]shape{
		"numbers for messages":       {asChat, `"messages":[«1,»1]`},
		"empty objects":              {asMessages, `"messages":[«{},»{}]`},
		"numbers in a field":         {asMessages, `"x":[«1,»1]`},
		"deep arrays":                {asMessages, `"x":[«` + strings.Repeat("[", 190) + strings.Repeat("]", 190) + `,»1]`},
		"long number":                {asChat, `"temperature":0.«0»`},
		"long field name":            {asMessages, `"\n«a»":1`},
		"long member name":           {asMessages, user(`{"type":"text","text":"a","\n«a»":1}`)},
		"long block type":            {asMessages, user(`{"type":"\n«a»"}`)},
		"long role":                  {asResponses, `"input":[{"role":"\n«a»"}]`},
		"long model":                 {asChat, `"user":"\n«a»"`},
		"long media type":            {asChat, user(`{"type":"image_url","image_url":"data:\n«A»"}`)},
		"long image detail":          {asChat, user(`{"type":"image_url","image_url":{"url":"data:image/png;base64,AA","detail":"«a»"}}`)},
		"long user id":               {asMessages, `"metadata":{"user_id":"{\"a\":[«1,»1]}"}`},
		"long forced tool":           {asMessages, `"tool_choice":{"type":"tool","name":"\n«a»"}`},
		"long stop list":             {asChat, `"stop":[«"",»""]`},
		"invalid UTF-8":              {asChat, user(`{"type":"text","text":"` + "«a\xff»" + `"}`)},
		"a little invalid UTF-8":     {asMessages, assistant(`{"type":"thinking","thinking":"` + "\xff«a»" + `"}`)},
		"lone surrogates":            {asChat, arguments(`{\"a\":\"\ud800«\\ud800»\"}`)},
		"billing line":               {asMessages, `"system":"x-anthropic-billing-header:\n«\b»"`},
		"tiny chat messages":         {asChat, `"messages":[«{"role":"assistant"},»` + turn + `]`},
		"tiny turns":                 {asMessages, `"messages":[«` + turn + `,{"role":"assistant","content":"a"},»` + turn + `]`},
		"tiny neighbours":            {asMessages, `"messages":[«` + turn + `,»` + turn + `]`},
		"tiny system messages":       {asChat, `"messages":[` + turn + `«,{"role":"system","content":"a"}»]`},
		"tiny parts":                 {asChat, user(`«` + text + `,»` + text)},
		"tiny marked parts":          {asChat, user(`«{"type":"text","text":"a","cache_control":{}},»` + text)},
		"tiny images":                {asMessages, user(`{"type":"tool_result","tool_use_id":"a","content":[«` + png + `,»` + text + `]}`)},
		"tiny results":               {asMessages, user(`«{"type":"tool_result","tool_use_id":"#","is_error":true},»` + text)},
		"tiny calls":                 {asChat, calls(`«{"id":"","function":{"name":""}},»{"id":"","function":{"name":""}}`)},
		"tiny sealed calls":          {asMessages, assistant(`«{"type":"thinking","signature":"` + dialect.Minted + `:gemini:a"},{"type":"tool_use","id":"#","name":"f"},»` + text)},
		"tiny tools":                 {asMessages, `"tools":[«{"name":"#"},»{"name":"f"}]`},
		"tiny custom tools":          {asResponses, `"tools":[«{"type":"custom","name":"#"},»{"type":"custom","name":"f"}]`},
		"tiny dropped tools":         {asResponses, `"tools":[«{"type":"x"},»{"type":"x"}]`},
		"tiny allowed tools":         {asChat, `"tool_choice":{"type":"allowed_tools","allowed_tools":{"mode":"auto","tools":[«{"function":{"name":"#"}},»{}]}}`},
		"tiny items":                 {asResponses, input(`«{"type":"compaction"},{"type":"x_call"},»`)},
		"tiny reasoning":             {asResponses, input(`{"type":"reasoning","summary":[«{"text":"a"},»{}]},`)},
		"tiny edits":                 {asMessages, `"context_management":{"edits":[«{},»{}]}`},
		"tiny examples":              {asMessages, loaded(`"input_examples":[«1,»1]`)},
		"tiny documents":             {asMessages, user(`«{"type":"search_result","title":"a","source":"a"},»` + text)},
		"tiny files":                 {asResponses, `"input":[{"role":"user","content":[«{"type":"input_file","file_data":""},»` + text + `]}]`},
		"nested search results":      {asMessages, user(strings.Repeat(`{"type":"search_result","content":[`, 90) + `«` + text + `,»` + text + strings.Repeat(`]}`, 90))},
		"nested documents":           {asMessages, user(strings.Repeat(`{"type":"document","source":{"type":"content","content":[`, 60) + `«` + text + `,»` + text + strings.Repeat(`]}}`, 60))},
		"long title":                 {asMessages, user(`{"type":"search_result","title":"«a»"}`)},
		"long tool names":            {asResponses, `"tools":[«{"type":"function","name":"\n#` + long + `"},»{"type":"custom","name":"f"}]`},
		"long namespace":             {asResponses, `"tools":[{"type":"namespace","name":"` + long + `","tools":[«{"type":"function","name":"#"},»{"type":"custom","name":"f"}]}]`},
		"long namespace text":        {asResponses, input(`{"type":"tool_search_output","call_id":"a","tools":[{"type":"namespace","name":"n","description":"d","tools":[{"type":"custom","name":"f","description":"` + quotes + `"}]}]},`)},
		"long tool reference":        {asMessages, user(`{"type":"tool_reference","tool_name":"\n«a»"}`)},
		"repeated tool reference":    {asMessages, `"tools":[{"name":"g"},{"name":"f","defer_loading":true,"description":"` + strings.Repeat(long, 100) + `"}],` + user(`«{"type":"tool_reference","tool_name":"f"},»`+text)},
		"long call id":               {asChat, calls(`{"id":"\n«a»","function":{"name":"f"}}`)},
		"long minted call id":        {asChat, calls(`{"id":"call_lp_00000000«AAAA»","function":{"name":"f"}}`)},
		"quotes in an example":       {asMessages, loaded(`"input_examples":["` + quotes + `"]`)},
		"quotes in a loaded tool":    {asMessages, loaded(`"description":"` + quotes + `"`)},
		"quotes in a record":         {asMessages, user(`{"type":"server_tool_use","input":"` + quotes + `"}`)},
		"text in a record":           {asMessages, user(`{"type":"server_tool_use","input":["«a»",1]}`)},
		"quotes in an input":         {asMessages, assistant(`{"type":"tool_use","id":"a","name":"f","input":{"a":"` + quotes + `"}}`)},
		"quotes in a custom call":    {asResponses, input(`{"type":"custom_tool_call","call_id":"a","name":"f","input":"` + quotes + `"},`)},
		"broken arguments":           {asChat, arguments(`«\b»`)},
		"arguments in a list":        {asChat, calls(`{"id":"a","function":{"name":"f","arguments":["` + quotes + `"]}}`)},
		"numbers in arguments":       {asChat, arguments(`{\"a\":[«1,»1]}`)},
		"file of text":               {asChat, textFile("abc")},
		"file of zeros":              {asChat, textFile("\x00\x00\x00")},
		"file of invalid UTF-8":      {asChat, textFile("\xffa\xff")},
		"long result":                {asChat, `"messages":[{"role":"tool","tool_call_id":"a","content":"\n«a»"}]`},
		"long reminder":              {asChat, `"messages":[` + turn + `,{"role":"system","content":"\n«a»"}]`},
		"long seal":                  {asMessages, assistant(`{"type":"thinking","signature":"` + dialect.Minted + `:gemini:«a»"},{"type":"tool_use","id":"a","name":"f"}`)},
		"long output schema":         {asChat, `"response_format":{"type":"json_schema","json_schema":{"name":"n","schema":{"description":"«a»"}}}`},
		"long format name":           {asChat, `"response_format":{"type":"json_schema","json_schema":{"name":"«a»","schema":{}}}`},
		"schema cuts":                {asMessages, schema(`"anyOf":[«true,»true]`)},
		"schema patterns":            {asMessages, schema(`"anyOf":[«{"pattern":"^` + strings.Repeat("(a|b)", 100) + `$"},»{}]`)},
		"schema classes":             {asMessages, schema(`"anyOf":[«{"pattern":"` + strings.Repeat(`\\W`, 200) + `"},»{}]`)},
		"schema definitions":         {asMessages, schema(`"$ref":"#/$defs/a","$defs":{«"#":{},»"a":{}}`)},
		"tools with patterns":        {asMessages, tools(`"anyOf":[` + strings.Repeat(`{"pattern":"`+strings.Repeat("(a|b)", 5)+`"},`, 20) + `{}]`)},
		"tools with cuts":            {asMessages, tools(`"properties":{` + strings.Repeat(`"a":true,`, 100) + `"b":{}}`)},
		"tools with references":      {asMessages, tools(`"description":"` + long + `","$ref":"\u0023/$defs/a","$defs":{"a":{"$ref":"\u0023/$defs/a"}}`)},
		"tools with long references": {asMessages, tools(`"$ref":"\u0023/$defs/#` + long[:240] + `","$defs":{"#` + long[:240] + `":{}}`)},
		"fields in messages":         {asChat, `"messages":[«{"role":"user","content":"a","x":"{\"a\":[` + strings.Repeat("1,", 400) + `1]}"},»` + turn + `]`},
		"long fields in calls":       {asChat, calls(`«{"id":"a","function":{"name":"f"},"x":1,"extra_content":"\n` + strings.Repeat(long, 4) + `"},»{"id":"","function":{"name":""}}`)},
		"schema keywords":            {asMessages, schema(`"pattern":"\n«a»"`)},
		"long schema member":         {asMessages, schema(`"\n«a»":1`)},
		"long chat field":            {asChat, `"top_k":1,"prompt_cache_x":"\n«a»"`},
		"long chat field name":       {asChat, `"messages":[{"role":"user","content":"a","\n«a»":1}]`},
		"tiny message fields":        {asChat, `"messages":[{"role":"user",«"f#":1,»"content":"a"}]`},
		"tiny dropped fields":        {asChat, `"messages":[{"role":"user",«"_":1,»"content":"a"}]`},
		"tiny template fields":       {asChat, `"chat_template_kwargs":{«"clear_thinking":true,"x":1,»"y":1}`},
		"long grammar":               {asChat, `"grammar":"«{1,2}»"`},
		"schema in a string":         {asChat, `"guided_json":"{\"a\":[«1,»1]}"`},
		"names of messages":          {asChat, `"messages":[«{"role":"user","content":"a","name":"a"},»` + turn + `]`},
		"long names of messages":     {asChat, `"messages":[«{"role":"user","content":"a","name":"\n` + strings.Repeat(long, 20) + `"},»` + turn + `]`},
		"long message name":          {asChat, `"messages":[{"role":"user","content":"a","extra_content":1,"name":"«a»"}]`},
		"tiny embeddings":            {embeddings.Codec{}, `"input":[«"a",»"a"]`},
		"tokens to embed":            {embeddings.Codec{}, `"input":[«1,»1]`},
		"long text to embed":         {embeddings.Codec{}, `"input":"«a»","dimensions":8`},
	}
}

// allocated returns the bytes that f allocates, garbage included.
func allocated(f func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// costOf returns what the gateway allocates for a body, the body included, on its way to the server for which that is most.
// The footprint is 0 for a request that was refused.
func costOf(t *testing.T, c dialect.Codec, body []byte) (cost, footprint int) {
	t.Helper()
	runtime.GC() // Two collections empty the pools.
	runtime.GC()
	var req *dialect.Request
	var err error
	cost = len(body) + allocated(func() { req, err = c.ReadRequest(body) })
	if err != nil {
		if e, ok := errors.AsType[*dialect.Error](err); !ok || e.Status != 400 || len(e.Message) > 500 {
			t.Errorf("refused with %.600v", err)
		}
		return cost, 0
	}
	cost += allocated(func() {
		cache.KeyOf(body)
		c.NewWriter(req, dialect.Head{})
	})
	servers := []dialect.Server{chat.Server{}, chat.Server{API: chat.Compatible}, chat.Server{API: chat.Gemini, Name: "gemini"}, openAI, openAIResponses, anthropic}
	if req.Dialect == (embeddings.Codec{}).Name() {
		servers = []dialect.Server{embeddings.Server{}}
	}
	most := 0
	for _, server := range servers {
		most = max(most, allocated(func() {
			if _, err := server.Check(req); err == nil {
				req.Relaxed("llamacpp")
				server.AppendRequest(nil, req, dialect.Sending{Profile: dialect.Profile{Grammar: "llamacpp", Vision: true}, Salt: "s"})
			}
		}))
	}
	return cost + most, req.Footprint() + req.SentBytes
}

func TestMemoryFollowsTheSizeOfTheBody(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // A pool keeps its items by processor.
	const size = 4 << 20
	for name, s := range hostileShapes() {
		t.Run(name, func(t *testing.T) {
			check := func(body []byte) (accepted bool) {
				cost, footprint := costOf(t, s.codec, body)
				accepted = footprint > 0
				t.Logf("%8d bytes cost %9d, %5.1f times; accepted: %v", len(body), cost, float64(cost)/float64(len(body)), accepted)
				if cost > bytesPerBodyByte*len(body)+maxExcess {
					t.Errorf("%d bytes cost %d", len(body), cost)
				}
				if limit := max(bytesPerBodyByte*len(body), len(body)+2*footprint) + fixedBytes; accepted && cost > limit {
					t.Errorf("%d bytes cost %d, with a footprint of only %d", len(body), cost, footprint)
				}
				return accepted
			}
			count := size / s.unitSize()
			if check(s.build(count, 0)) {
				return
			}
			// The dearest body has as many units as the limits allow, with and without padding that raises them.
			const overPieceLimit = 24_000
			if count > overPieceLimit && !s.accepts(overPieceLimit, size) {
				count = overPieceLimit
			}
			for _, padded := range []int{size, 0} {
				for count > 0 && !s.accepts(count, padded) {
					count = count * 2 / 3
				}
				check(s.build(count, padded))
			}
		})
	}
}
