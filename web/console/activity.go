package console

import (
	"cmp"
	"strconv"

	"github.com/a-h/templ"

	"launchpad/web/ui"
)

func showActivity(v *visit) (templ.Component, error) {
	// Anything that is not a number asks for the newest page.
	before, _ := strconv.ParseUint(v.c.Query("before"), 10, 64)
	events, err := v.service.Activity(v.who, before, pageRows+1)
	pages := ui.Pages{PreviousLabel: "Newest", NextLabel: "Older"}
	if before > 0 {
		pages.Previous = "/activity"
	}
	if len(events) > pageRows {
		events = events[:pageRows]
		pages.Next = "/activity?before=" + strconv.FormatUint(events[pageRows-1].ID, 10)
	}
	return activityPage(events, pages), err
}

// deeds says each action in words that its target follows.
var deeds = map[string]string{
	"administrator.create":   "Created the account",
	"administrator.delete":   "Deleted the account",
	"administrator.link":     "Made a password link for",
	"administrator.password": "Set the password of",
	"administrator.update":   "Changed the role of",
	"backup.create":          "Made the backup",
	"backup.restore":         "Restored",
	"backup.download":        "Downloaded a copy of",
	"client.create":          "Created the client",
	"client.delete":          "Deleted the client",
	"client.import":          "Imported the client",
	"defaults.update":        "Changed the default policy for",
	"enforcement.update":     "Switched the enforcement of",
	"key.collect":            "Collected a key of",
	"key.link":               "Made a key link for",
	"thresholds.update":      "Changed the thresholds of",
	"alias.delete":           "Removed the alias",
	"alias.update":           "Set the alias",
	"cache.clear":            "Emptied",
	"cache.update":           "Changed",
	"routing.update":         "Changed",
	"tiers.update":           "Changed the tier map of",
	"webhook.update":         "Changed the webhook for",
	"client.update":          "Changed the client",
	"cost_figures.clear":     "Removed the costs of",
	"cost_figures.update":    "Set the costs of",
	"key.create":             "Created a key for",
	"key.revoke":             "Revoked a key of",
	"key.rotate":             "Rotated a key of",
	"limits.update":          "Changed the limits of",
	"baselines.update":       "Changed the baselines of",
	"prices.import":          "Imported",
	"retention.update":       "Changed the retention of",
	"request.void":           "Voided the request",
	"price.reset":            "Reset the rates of",
	"price.update":           "Set the rates of",
	"egress.resume":          "Resumed requests to",
	"egress.stop":            "Stopped requests to",
	"model.default":          "Set the default model to",
	"model.deploy":           "Deployed the model",
	"model.pull":             "Pulled",
	"model.remove":           "Removed the model",
	"model.restart":          "Restarted the model",
	"provider.add":           "Added the provider",
	"provider.remove":        "Removed the provider",
	"provider.update":        "Changed the provider",
	"team.create":            "Created the team",
	"team.delete":            "Deleted the team",
	"team.update":            "Changed the team",
	"token.create":           "Created the API token",
	"token.revoke":           "Revoked the API token",
}

func deed(action string) string { return cmp.Or(deeds[action], action) }
