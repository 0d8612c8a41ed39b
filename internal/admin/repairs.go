package admin

import (
	"time"

	"launchpad/meter"
)

// RepairDays is how many days RepairReport covers, today included.
const RepairDays = 7

// RepairReport says what was mended lately in each model's requests and answers.
type RepairReport struct {
	Since   time.Time           `json:"since"`
	Repairs []meter.RepairCount `json:"repairs" doc:"By model, commonest first."`
	// Requests is what a count can be set against.
	Requests map[string]int64 `json:"requests_by_model" doc:"All the requests that each model had in that time."`
}

// Repairs counts the latest repairs by model.
func (s *Service) Repairs(who Principal) (report RepairReport, err error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return RepairReport{}, err
	}
	report.Since, _ = meter.Day.Period(s.now().AddDate(0, 0, 1-RepairDays), s.zone)
	report.Repairs, err = s.ledger.Repairs(report.Since)
	if err != nil {
		return RepairReport{}, err
	}
	models, _, err := s.ledger.Breakdown(meter.Filter{From: report.Since}, meter.Model)
	report.Requests = map[string]int64{}
	for _, model := range models {
		if model.Value != "" {
			report.Requests[model.Value] = model.Requests
		}
	}
	return report, err
}
