package health

import (
	"context"
	"strings"
)

// Severity is how urgent a concern is.
type Severity string

// The severities. The console shows a critical concern in red, and a warning in amber.
const (
	Critical Severity = "critical"
	Warning  Severity = "warning"
)

// Concern is a sentence about something that needs attention.
type Concern struct {
	Check    string   `json:"check" doc:"The name of the doctor's check that found it."`
	Severity Severity `json:"severity" enum:"critical,warning"`
	Subject  string   `json:"subject"`
	Text     string   `json:"text" doc:"The rest of the sentence that the subject begins."`
	Fix      string   `json:"fix"`
	Page     string   `json:"page" doc:"The path of the console's page on which it is dealt with. Empty if it is dealt with on the box."`
}

// Sentence joins the concern's subject and its text.
func (c Concern) Sentence() string { return c.Subject + " " + c.Text }

// Concerns lists what needs attention, the critical first.
func Concerns(ctx context.Context, box Box) []Concern {
	critical := []Concern{}
	var warnings []Concern
	for _, c := range checks {
		if c.doctorOnly {
			continue
		}
		for _, found := range c.run(ctx, box) {
			switch found.severity {
			case Critical:
				critical = append(critical, found.concern(c.name))
			case Warning:
				warnings = append(warnings, found.concern(c.name))
			}
		}
	}
	return append(critical, warnings...)
}

func (r result) concern(check string) Concern {
	return Concern{
		Check:    check,
		Severity: r.severity,
		Subject:  r.subject,
		Text:     strings.TrimSuffix(r.text, ".") + ".",
		Fix:      r.fix,
		Page:     r.page,
	}
}
