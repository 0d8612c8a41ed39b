package console

import (
	"errors"
	"io"
	"maps"
	"strings"

	"launchpad/internal/base/problem"
	"launchpad/quota"
	"launchpad/web/ui"
)

func (v *visit) form(name string) string { return v.c.Request.PostForm.Get(name) }

func (v *visit) formList(name string) []string { return v.c.Request.PostForm[name] }

// formCount reads a whole number as people type it, with or without its unit. Blank is 0.
func (v *visit) formCount(name, unit string) (int64, error) {
	typed := strings.TrimSpace(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(v.form(name))), unit))
	if typed == "" {
		return 0, nil
	}
	n, err := quota.Tokens.ParseAmount(name, typed)
	return n.IntPart(), err
}

func (v *visit) subject() string { return v.form(ui.SubjectField) }

// upload returns the file that was chosen in a field.
func (v *visit) upload(field string) ([]byte, error) {
	file, _, err := v.c.Request.FormFile(field)
	if err != nil {
		return nil, problem.Invalid(field, "choose a file")
	}
	defer file.Close()
	return io.ReadAll(file)
}

// ofOneRow makes a problem with an item of a list one with the form that has that item's fields.
func ofOneRow(err error) error {
	if p, ok := errors.AsType[*problem.Error](err); ok {
		p.Field = p.Field[strings.LastIndex(p.Field, ".")+1:]
	}
	return err
}

// joinActions puts the actions of a page's parts together.
func joinActions(parts ...map[string]action) map[string]action {
	all := map[string]action{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}
