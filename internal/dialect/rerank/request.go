// Package rerank is the dialect in which a model scores documents against a query.
// It is Cohere's and Jina's, which vLLM and llama.cpp speak too.
package rerank

import (
	"math"
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/span"
)

// maxDocuments is the most in one request, as in vLLM. Each is a task of its own in an engine.
const maxDocuments = 1024

// maxQueryCopyBytes bounds the query's length times the number of documents.
// An engine tokenizes a copy of the query for each of them, before it checks any against its window.
const maxQueryCopyBytes = 8 << 20

// Codec is the dialect as a client speaks it. Its errors are chat's.
type Codec struct{ chat.Codec }

// Name implements dialect.Codec.
func (Codec) Name() string { return "rerank" }

// ReadRequest implements dialect.Codec. The request has one message, whose parts
// are the query and then the documents. Only their texts go on, since engines take URLs on this route too.
func (Codec) ReadRequest(body []byte) (*dialect.Request, error) {
	return dialect.Read(body, readRequest)
}

var ownFields = []string{"model", "query", "documents", "top_n", "top_k", "return_documents", "user"}

func readRequest(r *dialect.Reading, root span.Value) {
	r.Dialect = Codec{}.Name()
	r.Stream = false
	r.EndUser = r.Name(root.Get("user"))
	r.Count(topN(root), 0, math.MaxInt32)
	r.Want(root.Get("return_documents"), span.Bool)

	r.BeginMessage(dialect.User)
	query := r.Need(root, "query", span.String)
	if query.Is("") {
		r.Fail(query, "must not be empty")
	}
	parts := []dialect.Part{r.TextPart(query)}
	documents := r.Need(root, "documents", span.Array)
	if documents.Set() && (documents.Empty() || documents.Len() > maxDocuments) {
		r.Fail(documents, "must have 1 to %d documents", maxDocuments)
	}
	if len(query.Text())*documents.Len() > maxQueryCopyBytes {
		r.Fail(query, "is read once for each document, which may come to %d MiB in all; shorten it, or send fewer documents", maxQueryCopyBytes>>20)
	}
	for document := range r.Items(documents) {
		text := document.Get("text").Or(document)
		if text.Kind() != span.String {
			r.Fail(document, "must be a text, or an object with a text")
		}
		parts = append(parts, r.TextPart(text))
	}
	r.Messages = []dialect.Message{{Role: dialect.User, Parts: parts}}

	for key, value := range root.Members() {
		if value.Set() && !slices.Contains(ownFields, key.String()) {
			r.Notice("%s dropped: clients cannot set it", key)
		}
	}
}

// topN is how many results are wanted, where 0 means all. Voyage's clients call it top_k.
func topN(root span.Value) span.Value { return root.Get("top_n").Or(root.Get("top_k")) }

// Texts returns a request's query and documents.
func Texts(req *dialect.Request) (query span.Text, documents []dialect.Part) {
	parts := req.Messages[0].Parts
	return parts[0].Text, parts[1:]
}
