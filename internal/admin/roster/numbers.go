package roster

import (
	"fmt"

	"golang.org/x/text/width"

	"launchpad/internal/base/names"
	"launchpad/internal/base/sheet"
	"launchpad/quota"
)

// numberStyle is how one file writes its limits.
type numberStyle struct {
	mark sheet.DecimalMark
	// commaSeparated files come from spreadsheets that write decimal points.
	commaSeparated bool
}

func plainNumber(cell string) string { return width.Fold.String(names.Tidy(cell)) }

// numberStyleOf reads the style from all the limits of a file, so that 12,50 in one row says what 1.500 means in another.
func numberStyleOf(table *sheet.Table, columns []column, records []sheet.Record) numberStyle {
	style := numberStyle{commaSeparated: table.Separator() == ','}
	for _, record := range records {
		for i, cell := range record.Cells[:min(len(record.Cells), len(columns))] {
			switch columns[i].dimension {
			case "":
			case quota.Cost:
				style.mark |= sheet.MarkOfAmount(plainNumber(cell))
			default:
				style.mark |= sheet.MarkOfCount(plainNumber(cell))
			}
		}
	}
	return style
}

// clarify rewrites a limit's amount so that it has one meaning, or says that the file does not show which.
func (style numberStyle) clarify(dimension quota.Dimension, cell string) (string, error) {
	cell = plainNumber(cell)
	if dimension != quota.Cost {
		return sheet.MarkOfCount(cell).Clarify(cell), nil
	}
	mark := style.mark
	if mark == sheet.UnknownMark && style.commaSeparated {
		mark = sheet.DecimalPoint
	}
	cell = mark.Clarify(cell)
	if sheet.IsAmbiguous(cell) {
		return "", fmt.Errorf("%s is ambiguous; write %s", cell, sheet.Readings(cell))
	}
	return cell, nil
}
