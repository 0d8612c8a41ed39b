package driver

// Attached is the engine that somebody else runs, at a URL.
const Attached = "attached"

var attachedDriver = &Driver{
	Name:         Attached,
	Title:        "Attached",
	External:     true,
	requiredKey:  "url",
	optionalKeys: []string{"source", "api_key"},
}
