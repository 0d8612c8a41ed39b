package health

import "context"

// Grade is the doctor's verdict on one finding.
type Grade string

// The grades. Only Fail makes a report unhealthy.
const (
	OK   Grade = "ok"
	Skip Grade = "skip"
	Warn Grade = "warn"
	Fail Grade = "fail"
)

// Finding is one line of a report.
type Finding struct {
	Check  string `json:"check" doc:"The name of the check, such as config, engine or disk."`
	Grade  Grade  `json:"grade" enum:"ok,skip,warn,fail"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty" doc:"Every warning and failure has one."`
}

// Report is what the doctor says.
type Report struct {
	Healthy  bool      `json:"healthy" doc:"No check failed."`
	Findings []Finding `json:"findings"`
}

// Examine runs every check.
func Examine(ctx context.Context, box Box) Report {
	report := Report{Healthy: true}
	for _, c := range checks {
		report.add(c.name, c.run(ctx, box))
	}
	return report
}

// BadConfig returns the report of a box whose config cannot be read. Every other check needs the config.
func BadConfig(err error) Report {
	var report Report
	report.add("config", unusableConfig(err))
	return report
}

func (r *Report) add(check string, results []result) {
	for _, found := range results {
		r.Findings = append(r.Findings, Finding{Check: check, Grade: found.grade, Detail: found.subject + " " + found.text, Fix: found.fix})
		if found.grade == Fail {
			r.Healthy = false
		}
	}
}
