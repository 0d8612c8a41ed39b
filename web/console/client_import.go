package console

import (
	"cmp"
	"encoding/base64"
	"slices"

	"launchpad/internal/admin"
	"launchpad/internal/admin/roster"
	"launchpad/web/ui"
)

const importPath = "/clients?view=import"

// previewRows bounds the rows that a preview lists.
const previewRows = 200

const exampleRoster = `name,team,email,cost per month
ci,Platform,,200
reviewer,Platform,reviewer@example.com,50`

// faultsFirst returns the rows that a preview lists.
func faultsFirst(rows []admin.ImportRow) []admin.ImportRow {
	rank := func(row admin.ImportRow) int {
		switch {
		case row.Status == admin.RowInvalid:
			return 0
		case len(row.Changes) > 0:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(rows, func(a, b admin.ImportRow) int { return cmp.Compare(rank(a), rank(b)) })
	return rows[:min(len(rows), previewRows)]
}

func (v *visit) importOptions() admin.ImportOptions {
	return admin.ImportOptions{Team: v.form("team"), Sync: v.form("sync") != ""}
}

var clientImportActions = map[string]action{
	"preview-import": func(v *visit) (outcome, error) {
		file, err := v.upload(roster.Field)
		if err != nil {
			return outcome{}, err
		}
		plan, err := v.service.PreviewImport(v.who, file, v.importOptions())
		return outcome{reveal: rosterPreview(plan, base64.RawURLEncoding.EncodeToString(file), v.form("team"))}, err
	},
	"import-clients": func(v *visit) (outcome, error) {
		// The page wrote this value, so it is well formed.
		file, _ := base64.RawURLEncoding.DecodeString(v.form("previewed"))
		done, err := v.service.ImportClients(v.who, file, v.importOptions(), v.origin())
		if done.New == 0 && done.Synced {
			return outcome{next: "/clients", notice: "Changed " + ui.Plural(done.Changed, "client") + ", and offboarded " + ui.Count(len(done.Leavers)) + "."}, err
		}
		if done.New == 0 {
			return outcome{next: "/clients", notice: "Those clients exist already."}, err
		}
		return v.showLinks("Imported "+ui.Plural(done.New, "client"), done.Links()), err
	},
}
