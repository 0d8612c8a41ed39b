// Package pages holds the paths of the console's pages that code outside the console links to.
package pages

import "net/url"

// The paths of pages, and of sections within them.
const (
	Models         = "/models"
	GPUs           = "/gpus"
	Activity       = "/activity"
	Incidents      = Activity + "?view=incidents"
	Requests       = "/requests"
	FailedRequests = Requests + "?kind=failed"
	Limits         = "/clients?view=limits"
	Pricing        = "/settings/pricing"
	Routing        = "/settings/routing"
	Names          = "/settings/names"
	Configurations = "/settings/configurations"
	Backups        = Configurations + "#backups"
	Enforcement    = Configurations + "#enforcement"
	Providers      = Configurations + "#providers"
	Retention      = Configurations + "#retention"
)

// Model returns the path of a model's page.
func Model(name string) string { return Models + "/" + url.PathEscape(name) }

// Client returns the path of a client's page.
func Client(name string) string { return "/clients/" + url.PathEscape(name) }

// Password returns the path of the page for a password link's token.
func Password(token string) string { return "/password/" + token }

// KeyLink returns the path of the page for a key link's token.
func KeyLink(token string) string { return "/key/" + token }
