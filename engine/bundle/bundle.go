// Package bundle carries engines and weights to a box with no network, in one file.
//
// A bundle is a plain tar file, since weights and wheels do not compress. Its
// first member is the manifest, and its last holds every other file's SHA-256.
// Between them, state/ has files of the state directory, and engines/NAME/ has
// an engine's wheels or its installed folder.
package bundle

import "io"

const (
	// format rises when an older Launchpad could not install a bundle.
	format = 1

	manifestName  = "launchpad-bundle.json"
	checksumsName = "checksums.json"
	stateFolder   = "state"
	enginesFolder = "engines"
)

// Manifest says what a bundle holds.
type Manifest struct {
	Format int `json:"format"`
	// Arch is Go's name for the processor that the engines are built for.
	Arch    string   `json:"arch"`
	Engines []Engine `json:"engines"`
	Models  []Model  `json:"models"`
	// Bytes is the size of all the files.
	Bytes int64 `json:"bytes"`
}

// Engine is one engine of a bundle.
type Engine struct {
	Name string `json:"name"`
	// Version is the folder that the engine is installed in, which names its version.
	Version string `json:"version"`
	// Python is the version that its wheels need, or "" for an engine that is not made of wheels.
	Python string `json:"python,omitempty"`
}

// Model is the weights of one model, in the format of an engine.
type Model struct {
	// Name is the model's name in the catalog, or else its Source.
	Name   string `json:"name"`
	Source string `json:"source"`
	Engine string `json:"engine"`
}

// Report is where slow work is shown.
type Report struct {
	Notes io.Writer
	// Step begins a step that moves many bytes, and returns the function that is told how far it has come.
	Step func(title string) (progress func(done, total int64))
}

// A counter is a writer that reports how much of a total it has been given.
type counter struct {
	done, total int64
	progress    func(done, total int64)
}

func (c *counter) Write(p []byte) (int, error) {
	c.done += int64(len(p))
	c.progress(c.done, c.total)
	return len(p), nil
}
