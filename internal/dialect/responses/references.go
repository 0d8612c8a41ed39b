package responses

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// responsePrefix tells a response's id from an item's.
const responsePrefix = "resp_"

// A Keeper keeps a response, so that later requests can refer back to it.
type Keeper interface {
	// Keeps reports whether the response will be kept.
	Keeps() bool
	// Keep is called before the client is sent the response's end. The items are valid only during the call.
	Keep(responseID string, output []Item)
}

// Item is one item of a response's output, as JSON.
type Item struct {
	ID   string
	JSON []byte
}

// keep gives the keeper the items that are done.
func (w *writer) keep() {
	if w.keeper == nil {
		return
	}
	var items []Item
	for item := range span.Outline(slices.Concat([]byte("["), w.output, []byte("]")), 2).Items() {
		items = append(items, Item{ID: item.Get("id").String(), JSON: item.Raw()})
	}
	w.keeper.Keep(responsePrefix+w.id.String(), items)
}

// isReference reports whether an item of the input only names an earlier one. Its type may be left out.
func isReference(item span.Value) bool {
	kind := item.Get("type")
	return kind.Is("item_reference") || !kind.Set() && !item.Get("role").Set() && item.Get("id").Set()
}

// refersBack reports whether a request needs items that it does not hold.
func (r *reading) refersBack(root span.Value) bool {
	input := root.Get("input")
	found := r.Name(root.Get("previous_response_id")) != ""
	for item := range input.Items() {
		if isReference(item) {
			r.Name(r.Need(item, "id", span.String))
			r.AddPieces(input, 1)
			found = true
		}
	}
	if found && input.Kind() != span.String {
		r.Want(input, span.Array)
	}
	return found
}

// Input returns the items of a request's input, as JSON. They point into body.
func Input(body []byte) (items [][]byte) {
	input := span.Outline(body, 2).Get("input")
	if input.Kind() == span.String {
		return [][]byte{userItem(input)}
	}
	for item := range input.Items() {
		items = append(items, item.Raw())
	}
	return items
}

func userItem(text span.Value) []byte {
	return slices.Concat([]byte(`{"role":"user","content":`), text.Raw(), []byte("}"))
}

// Conversation returns the whole input of a request that refers back. find returns
// the items that an id stands for: a response's input and output, or one item.
func Conversation(body []byte, find func(id string) ([][]byte, bool), whyGone string) ([][]byte, error) {
	root := span.Outline(body, 3)
	var items [][]byte
	if id := root.Get("previous_response_id").String(); id != "" {
		earlier, found := find(id)
		if !found || !strings.HasPrefix(id, responsePrefix) {
			message := fmt.Sprintf("previous_response_id: the response %.100q is not here; %s", id, whyGone)
			return nil, &dialect.Error{Status: http.StatusBadRequest, Code: dialect.CodeResponseNotFound, Message: message}
		}
		items = earlier
	}
	input := root.Get("input")
	if input.Kind() == span.String {
		return append(items, userItem(input)), nil
	}
	for item := range input.Items() {
		if !isReference(item) {
			items = append(items, item.Raw())
			continue
		}
		id := item.Get("id").String()
		earlier, found := find(id)
		if !found || len(earlier) != 1 {
			return nil, &dialect.Error{Status: http.StatusNotFound, Message: fmt.Sprintf("input: the item %.100q is not here; %s", id, whyGone)}
		}
		items = append(items, earlier[0])
	}
	return items, nil
}

// AppendWithInput appends a request that is body with these items as its input, and that refers to nothing.
func AppendWithInput(dst, body []byte, items [][]byte) []byte {
	dst = append(dst, `{"input":[`...)
	for _, item := range items {
		dst = append(span.AppendComma(dst), item...)
	}
	dst = append(dst, ']')
	for key, value := range span.Outline(body, 1).Members() {
		if value.Set() && !key.Is("input") && !key.Is("previous_response_id") {
			dst = span.AppendRaw(dst, ",", key.Raw())
			dst = span.AppendRaw(dst, ":", value.Raw())
		}
	}
	return append(dst, '}')
}
