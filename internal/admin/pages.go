package admin

import "launchpad/internal/base/pages"

// The console's pages that other parts link to.
const (
	ModelsPath         = pages.Models
	GPUsPath           = pages.GPUs
	RequestsPath       = pages.Requests
	PricingPath        = pages.Pricing
	ConfigurationsPath = pages.Configurations
)

// ModelPath is the console's page for a model.
func ModelPath(name string) string { return pages.Model(name) }

// ClientPath is the console's page for a client.
func ClientPath(name string) string { return pages.Client(name) }

// PasswordPath is the console's page for a password link's token.
func PasswordPath(token string) string { return "/password/" + token }

// KeyLinkPath is the console's page for a key link's token.
func KeyLinkPath(token string) string { return "/key/" + token }
