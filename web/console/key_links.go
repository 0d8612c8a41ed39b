package console

import (
	"encoding/csv"
	"strings"
	"sync"
	"time"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"launchpad/internal/admin"
	"launchpad/internal/base/problem"
	"launchpad/internal/base/words"
)

const (
	keyLinksPath     = "/clients?view=links"
	keyLinksFilePath = "/key-links.csv"

	// keyLinksKeptFor is how long a session can come back to the links that it made.
	keyLinksKeptFor = time.Hour
)

// keptLinks holds the links that each session last made in bulk. They stay in memory, since the store has only their hashes.
type keptLinks struct{ bySession sync.Map }

// linkBatch is links that were made together.
type linkBatch struct {
	title string
	made  time.Time
	links []admin.KeyLink
}

func (k *keptLinks) keep(session string, batch *linkBatch) {
	k.bySession.Store(session, batch)
	time.AfterFunc(keyLinksKeptFor, func() { k.bySession.CompareAndDelete(session, batch) })
}

// linkBatch is nil if the session has none, or may no longer hand keys out.
func (v *visit) linkBatch() *linkBatch {
	batch, kept := v.links.bySession.Load(v.session)
	if !kept || !v.canEdit() {
		return nil
	}
	return batch.(*linkBatch)
}

// showLinks leads to the page that shows new links.
func (v *visit) showLinks(title string, links []admin.KeyLink) outcome {
	v.links.keep(v.session, &linkBatch{title, v.now, links})
	return outcome{next: keyLinksPath}
}

func showKeyLinks(v *visit) (templ.Component, error) { return keyLinksPage(v, v.linkBatch()), nil }

func downloadKeyLinks(c *gin.Context) {
	v := visitOf(c)
	batch := v.linkBatch()
	if batch == nil {
		v.fail(problem.NotFound("the links are no longer kept; make new ones under Clients > Key links"))
		return
	}
	v.download(admin.KeyLinksFile(batch.links, batch.made), nil)
}

// linkSheet is links to paste into a spreadsheet. No cell can be taken for a formula.
func linkSheet(links []admin.KeyLink) string {
	var sheet strings.Builder
	w := csv.NewWriter(&sheet)
	w.Comma = '\t'
	for _, link := range links {
		cells := []string{link.Client, link.User, link.Link}
		for i, cell := range cells {
			if cell != "" && strings.ContainsAny(cell[:1], "=+-@") {
				cells[i] = "'" + cell
			}
		}
		// Writing to a Builder cannot fail.
		_ = w.Write(cells)
	}
	w.Flush()
	return sheet.String()
}

var keyLinkActions = map[string]action{
	"renew-links": func(v *visit) (outcome, error) {
		links, err := v.service.RenewKeyLinks(v.who, admin.ClientFilter{Team: v.form("team")}, v.origin())
		if err != nil || len(links) == 0 {
			return notice("No key is waiting to be collected.", err)
		}
		return v.showLinks("Made "+words.Plural(len(links), "new link"), links), nil
	},
}
