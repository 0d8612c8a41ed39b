package admin

import (
	"io"
	"time"

	"launchpad/internal/base/pages"
	"launchpad/internal/base/sheet"
)

// KeyLink is a link that hands a key over, and whom to send it to.
type KeyLink struct {
	Client string `json:"client"`
	User   string `json:"user,omitempty"`
	Link   string `json:"link" doc:"Hands the key over once, within 7 days. Shown only this once."`
}

// RenewKeyLinks makes a new link, under origin, for each key of the picked clients that
// has not been collected. Links are stored hashed, so this is how lost ones are had again.
func (s *Service) RenewKeyLinks(who Principal, filter ClientFilter, origin string) ([]KeyLink, error) {
	if err := who.Check(Change); err != nil {
		return nil, err
	}
	clients, err := s.ListClients(who, filter)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, client := range clients {
		names = append(names, client.Name)
	}
	renewed, err := s.directory.RenewKeyLinks(who.name, names)
	links := []KeyLink{}
	for _, link := range renewed {
		links = append(links, KeyLink{Client: link.Key.Client, User: link.Key.User, Link: origin + pages.KeyLink(link.Token)})
	}
	return links, err
}

// Links lists the links of the clients that an import has added.
func (plan Import) Links() (links []KeyLink) {
	for _, row := range plan.Rows {
		if row.Link != "" {
			links = append(links, KeyLink{Client: row.Name, User: row.Key.User, Link: row.Link})
		}
	}
	return links
}

// KeyLinksFile is links that were made on a day, as a file for a mail merge.
func KeyLinksFile(links []KeyLink, made time.Time) Download {
	write := func(out io.Writer) error {
		w := sheet.NewWriter(out, sheet.CSV)
		KeyLink{}.export(w)
		if err := w.Header(); err != nil {
			return err
		}
		for _, link := range links {
			link.export(w)
			if err := w.End(); err != nil {
				return err
			}
		}
		return w.Flush()
	}
	return Download{Name: "launchpad-key-links-" + made.Format(time.DateOnly), Format: sheet.CSV, Write: write}
}

func (l KeyLink) export(w *sheet.Writer) {
	w.Text("client", l.Client)
	w.Text("user", l.User)
	w.Text("link", l.Link)
}
