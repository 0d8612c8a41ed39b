package configs

import _ "embed"

// Example is the config file that an installation starts with.
//
//go:embed launchpad.yaml
var Example string
