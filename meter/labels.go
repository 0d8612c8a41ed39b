// Package meter is the request ledger: one durable row for each request, the
// rollups that sum the rows by hour and by day, and the queries over both.
package meter

import (
	"math"
	"slices"
	"strings"

	"launchpad/internal/base/problem"
)

// Dimension is something that usage can be filtered and broken down by. The
// numbers are part of the store's format: add new ones at the end, and see
// rollups. Rows that were written before a dimension was added are blank on it.
type Dimension uint8

// The dimensions.
const (
	Team Dimension = iota
	Client
	// Key is a key's id.
	Key
	User
	Agent
	Application
	Environment
	EndUser
	Model
	// Provider is "" for a hosted model.
	Provider
	// Place is Local or External.
	Place
	// Traffic is Production or Demo.
	Traffic
	PromptSize
	// Conversation is the id of an agent's session. No rollup has it, so only rows are summed by it.
	Conversation
	dimensions
)

// The values of Place and Traffic.
const (
	Local      = "local"
	External   = "external"
	Production = "production"
	Demo       = "demo"
)

var dimensionNames = [dimensions]string{
	"team", "client", "key", "user", "agent", "application", "environment",
	"end_user", "model", "provider", "place", "traffic", "prompt_size", "conversation",
}

// String is the dimension's name in queries and JSON.
func (d Dimension) String() string { return dimensionNames[d] }

// Blank is what to call the requests that have no value on this dimension.
func (d Dimension) Blank() string {
	switch d {
	case Team, User, Agent:
		return "Unassigned"
	case Provider:
		return "This appliance"
	case Conversation:
		return "In no conversation"
	default:
		return "Not reported"
	}
}

// Dimensions lists them all.
func Dimensions() []Dimension {
	all := make([]Dimension, dimensions)
	for i := range all {
		all[i] = Dimension(i)
	}
	return all
}

// ParseDimension is the inverse of String. Its error names field.
func ParseDimension(field, name string) (Dimension, error) {
	i := slices.Index(dimensionNames[:], name)
	if i < 0 {
		return 0, problem.Invalid(field, "%q is not one of %s", name, strings.Join(dimensionNames[:], ", "))
	}
	return Dimension(i), nil
}

// Labels are a request's value on each dimension.
type Labels [dimensions]string

// PromptSizes are the values of PromptSize, smallest first.
var PromptSizes = []string{"under 1k", "1k to 8k", "8k to 32k", "32k to 128k", "128k and over"}

// sizeClass is the PromptSize label of a prompt of so many tokens.
func sizeClass(prompt int64) string {
	class, _ := slices.BinarySearch(sizeBounds, prompt+1)
	return PromptSizes[class]
}

// sizeBounds end each of PromptSizes but the last.
var sizeBounds = []int64{1_000, 8_000, 32_000, 128_000}

// LongestPrompt bounds the prompts that have a PromptSize label.
func LongestPrompt(size string) int64 {
	if i := slices.Index(PromptSizes, size); i >= 0 && i < len(sizeBounds) {
		return sizeBounds[i]
	}
	return math.MaxInt64
}
