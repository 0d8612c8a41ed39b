package meter_test

import (
	"testing"

	"launchpad/internal/base/repair"
	"launchpad/internal/store/storetest"
	"launchpad/meter"
)

func TestRepairsAreOnTheReceiptAndCountedOnceByModel(t *testing.T) {
	l := open(t, storetest.New(t), noon.Location())
	with := func(kinds ...repair.Kind) func(*meter.Row) {
		return func(r *meter.Row) { r.Repairs.Add(kinds...) }
	}
	both := request(hosted, turn, with(repair.ToolName, repair.CallInText, repair.ToolName))
	plain := request(hosted, turn)
	yesterday := request(hosted, turn, with(repair.ToolName), func(r *meter.Row) { r.ID = meter.NewID(noon.AddDate(0, 0, -1)) })
	refused := request(hosted, turn, with(repair.ToolName), func(r *meter.Row) { r.Outcome = meter.Refused })
	commit(t, l, both, plain, yesterday, request(hosted, turn, with(repair.CallInText)), request(frontier, turn, with(repair.ThinkTags)), refused)
	if err := void(l, both.ID, "it is stored again"); err != nil {
		t.Fatal(err)
	}

	has(t, must(l.Receipt(both.ID)), map[string]string{
		"repairs.#.kind": `["tool_name","call_in_text"]`, "repairs.0.description": repair.ToolName.Description(),
	})
	has(t, must(l.Receipt(plain.ID)), map[string]string{"repairs.#": "0"})
	has(t, must(l.Repairs(noon)), map[string]string{
		`#(model=="` + hosted.Model + `")#.[kind,requests]`:   `[["call_in_text",2],["tool_name",1]]`,
		`#(model=="` + frontier.Model + `")#.[kind,requests]`: `[["think_tags",1]]`,
	})
	has(t, must(l.Repairs(noon.AddDate(0, 0, -1))), map[string]string{`#(kind=="tool_name").requests`: "2"})
}
