package admin

import "net/url"

// The console's pages that a concern leads to.
const (
	ModelsPath         = "/models"
	GPUsPath           = "/gpus"
	RequestsPath       = "/requests"
	PricingPath        = "/settings/pricing"
	ConfigurationsPath = "/settings/configurations"
	limitsPath         = "/clients?view=limits"
)

// ModelPath is the console's page for a model.
func ModelPath(name string) string { return ModelsPath + "/" + url.PathEscape(name) }

// ClientPath is the console's page for a client.
func ClientPath(name string) string { return "/clients/" + url.PathEscape(name) }

// PasswordPath is the console's page for a password link's token.
func PasswordPath(token string) string { return "/password/" + token }

// KeyLinkPath is the console's page for a key link's token.
func KeyLinkPath(token string) string { return "/key/" + token }
