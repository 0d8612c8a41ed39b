package console

import (
	"io"
	"slices"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"launchpad/internal/admin"
	"launchpad/internal/base/sheet"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/web/serve"
	"launchpad/web/ui"
)

const exportPath = usagePath + "/export"

// maxShares bounds the rows that set requests against spend.
const maxShares = 6

type usageView struct {
	*report
	query admin.UsageQuery
	usage admin.Usage
}

func showUsage(v *visit) (_ templ.Component, err error) {
	u := &usageView{report: newReport(v, usagePath)}
	u.query, err = u.usageQuery("chart", "sort")
	if err == nil {
		u.query.Also = []meter.Dimension{meter.Place}
		u.usage, err = u.service.Usage(u.who, u.query)
	}
	return usagePage(u), u.explained(err)
}

// title names what a detail view is of.
func (u *usageView) title() string {
	var names []string
	for _, d := range u.narrowing() {
		names = append(names, u.valueTitle(d, u.filter.Where[d]))
	}
	return dotted(append([]string{"Usage"}, names...)...)
}

func (u *usageView) breakdown() breakdown {
	columns := slices.Concat([]column{requestsColumn}, tokenColumns(u.usage.Totals), []column{costColumn})
	return breakdown{u.report, "Usage", *u.query.By, u.usage, columns}
}

func (u *usageView) chartName() string {
	if name := u.params.Get("chart"); name == "cost" || name == "requests" {
		return name
	}
	return "tokens"
}

func (u *usageView) chartLinks() (links []ui.Link) {
	for _, name := range []string{"tokens", "cost", "requests"} {
		links = append(links, ui.Link{Label: ui.Capital(name), URL: u.with("chart", name), Current: name == u.chartName()})
	}
	return links
}

func (u *usageView) chart() ui.Chart {
	columns := map[string][]column{"tokens": tokenColumns(u.usage.Totals), "cost": {costColumn}, "requests": {requestsColumn}}
	return chartOf(ui.Capital(u.chartName()), u.usage.Series, u.query.Step, columns[u.chartName()]...)
}

func (u *usageView) tokenShares() (shares []ui.Share) {
	for _, c := range tokenColumns(u.usage.Totals) {
		count, _ := c.value(&meter.Group{Totals: u.usage.Totals})
		shares = append(shares, ui.Share{Label: c.title, Text: c.text(count), Size: count.InexactFloat64()})
	}
	return shares
}

// placeShares sets local against external, in requests and in spend.
func (u *usageView) placeShares() (requests, spend []ui.Share) {
	var local, external meter.Totals
	for _, group := range u.usage.Also[meter.Place] {
		if group.Value == meter.External {
			external.Add(&group.Totals)
		} else {
			local.Add(&group.Totals)
		}
	}
	for i, t := range []meter.Totals{local, external} {
		label := []string{"Local", "External"}[i]
		requests = append(requests, ui.Share{Label: label, Text: ui.Count(t.Requests), Size: float64(t.Requests)})
		spend = append(spend, ui.Share{Label: label, Text: pricing.Format(t.Cost), Size: t.Cost.InexactFloat64()})
	}
	return requests, spend
}

// weight is a group's fraction of all requests, and of all spend.
type weight struct {
	title           string
	requests, spend float64
}

// weights has the dearest groups, and the rest as one.
func (u *usageView) weights() (weights []weight) {
	all := u.usage.Totals
	add := func(title string, t meter.Totals) {
		w := weight{title: title, requests: float64(t.Requests) / float64(max(all.Requests, 1))}
		if all.Cost.IsPositive() {
			w.spend = t.Cost.Div(all.Cost).InexactFloat64()
		}
		weights = append(weights, w)
	}
	var rest meter.Totals
	for i, group := range u.usage.Groups {
		if i < maxShares {
			add(u.valueTitle(*u.query.By, group.Value), group.Totals)
		} else {
			rest.Add(&group.Totals)
		}
	}
	if others := len(u.usage.Groups) - maxShares; others > 0 {
		add(ui.Plural(others, "other"), rest)
	}
	return weights
}

func exportUsage(c *gin.Context) {
	v := visitOf(c)
	v.download(v.service.ExportUsage(v.who, c.Request.URL.Query()))
}

// download answers with a file, or with the error of preparing it. It starts
// a CSV file with a byte order mark, without which Excel misreads UTF-8.
func (v *visit) download(file admin.Download, err error) {
	if err != nil {
		v.fail(err)
		return
	}
	if file.Format == sheet.CSV {
		write := file.Write
		file.Write = func(w io.Writer) error {
			if _, err := io.WriteString(w, "\ufeff"); err != nil {
				return err
			}
			return write(w)
		}
	}
	serve.Download(v.c.Writer, v.c.Request, v.log, file)
}
