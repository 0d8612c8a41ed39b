package console

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"

	"launchpad/internal/admin"
	"launchpad/meter"
	"launchpad/web/ui"
)

const (
	conversationsPath = "/conversations"
	turnsPath         = conversationsPath + "/turns"
)

func showConversations(v *visit) (templ.Component, error) {
	r := newReport(v, conversationsPath)
	var page admin.ConversationPage
	q, err := v.service.ParseConversations(v.who, r.apiParams())
	if err == nil {
		r.filter = q.Filter
		page, err = v.service.Conversations(v.who, q)
	}
	pages := conversationPages(conversationsPath, r.params, q.Skip, page)
	r.params.Del("skip") // Another range or filter starts the list again.
	return conversationsPage(r, page, pages), r.explained(err)
}

func conversationPages(path string, params url.Values, skip int, page admin.ConversationPage) ui.Pages {
	pages := ui.Pages{PreviousLabel: "Newest", NextLabel: "Older", Place: ui.Plural(page.Total, "conversation")}
	if skip > 0 {
		pages.Previous = address(path, params, "skip", "")
	}
	if page.Next > 0 {
		pages.Next = address(path, params, "skip", strconv.Itoa(page.Next))
	}
	return pages
}

// turnsAddress is that of a whole conversation, whatever range and filters led to it.
func turnsAddress(client, conversation string) string {
	return address(turnsPath, nil, "client", client, "conversation", conversation, "traffic", admin.AllTraffic)
}

func summaryAddress(c meter.ConversationSummary) string {
	return turnsAddress(c.Client, c.Conversation)
}

// conversationView is one conversation, for an administrator or for its own developer.
type conversationView struct {
	*visit
	admin.Conversation
	// linksReceipts is false for a developer, who cannot open them.
	linksReceipts bool
}

func showConversation(v *visit) (templ.Component, error) {
	q, err := v.service.ParseTurns(v.who, v.c.Request.URL.Query())
	if err != nil {
		return nil, err
	}
	conversation, err := v.service.Conversation(v.who, q)
	return conversationPage(&conversationView{v, conversation, true}), err
}

func (p *conversationView) pages() ui.Pages {
	here := p.c.Request.URL
	pages := ui.Pages{PreviousLabel: "Latest turns", NextLabel: "Earlier turns"}
	if here.Query().Get("before") != "" {
		pages.Previous = address(here.Path, here.Query(), "before", "")
	}
	if p.Next != "" {
		pages.Next = address(here.Path, here.Query(), "before", p.Next)
	}
	return pages
}

func (p *conversationView) lead() string {
	began := p.First.In(p.site.Zone).Format("Jan 2, 2006, 15:04 MST")
	return dotted(p.ConversationSummary.Conversation, p.Client, p.User, programTitle(p.Program, p.Version), "Began "+began)
}

func programTitle(program, version string) string { return strings.TrimSpace(program + " " + version) }

// turnCount counts a conversation's requests, whether or not they ran.
func turnCount(t meter.Totals) int64 { return t.Requests + t.Refused }

func knownCacheShare(t meter.Totals) string {
	share, _ := cacheShare(t)
	return share
}

func turnCacheShare(turn meter.Receipt) string {
	if turn.CacheUnreported || turn.TokensEstimated {
		return ui.Missing
	}
	return ui.Percent(turn.CacheRead, turn.Prompt())
}

// role says who in the conversation sent a turn. It is empty for the main agent.
func (p *conversationView) role(turn meter.Receipt) string {
	if turn.Turn.Subagent != "" {
		return "Sub-agent " + turn.Turn.Subagent
	}
	for _, other := range p.Turns {
		if other.Turn.HasTools && !turn.Turn.HasTools {
			return "Side request"
		}
	}
	return ""
}

// turnNotes says in sentences what was out of the ordinary in a turn.
func turnNotes(turn meter.Receipt) (notes []string) {
	if why := withStatus(turn.HTTPStatus, turn.Reason); why != "" {
		notes = append(notes, ui.Sentence(why))
	}
	if miss := turn.Turn.CacheMiss; miss != nil {
		notes = append(notes, miss.String())
	}
	for _, repair := range turn.Repairs {
		notes = append(notes, repair.Description)
	}
	return notes
}

// contextChart shows how the main agent's context grew. Sub-agents have contexts of their own.
func (p *conversationView) contextChart() ui.Chart {
	chart := ui.Chart{Title: "The main agent’s context, in tokens", Series: []string{"Cache reads", "Read afresh"}, Tick: compact, Least: 1}
	for _, turn := range p.Turns {
		if p.role(turn) != "" || turn.ContextTokens == 0 {
			continue
		}
		// An answer of several rounds has the cache reads of them all.
		cached := turn.CacheRead * turn.ContextTokens / turn.Prompt()
		fresh := turn.ContextTokens - cached
		at := turn.Time.In(p.site.Zone)
		chart.Bars = append(chart.Bars, ui.Bar{
			Label: at.Format("15:04"), Period: at.Format(turnTimeLayout),
			Values: []float64{float64(cached), float64(fresh)}, Texts: []string{ui.Count(cached), ui.Count(fresh)},
		})
	}
	return chart
}

const turnTimeLayout = "Jan 2, " + time.TimeOnly

// events counts the compactions and the other falls in cache reads among the turns that are shown.
func (p *conversationView) events() string {
	var compactions, misses int
	for _, turn := range p.Turns {
		if turn.Turn.Compacted {
			compactions++
		} else if turn.Turn.CacheMiss != nil {
			misses++
		}
	}
	return fmt.Sprintf("Oldest first. They have %s and %s in cache reads. A wait lasts until the first token.",
		ui.Plural(compactions, "compaction"), ui.Plural(misses, "other fall"))
}
