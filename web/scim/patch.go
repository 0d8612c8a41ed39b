package scim

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/elimity-com/scim"
	"github.com/elimity-com/scim/filter"
	"github.com/elimity-com/scim/schema"
)

var (
	// keptPath matches the paths of the attributes that are stored.
	keptPath = regexp.MustCompile(`(?i)^(active|userName|externalId|displayName|members|emails|name)($|[.\[])`)
	// coreSchema may stand before the name of an attribute.
	coreSchema = regexp.MustCompile(`(?i)^urn:ietf:params:scim:schemas:core:2\.0:(User|Group):`)

	errNothingKept = errors.New("the patch changes nothing that is stored")
)

type patchOperation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

type patchBody struct {
	Schemas    []string         `json:"schemas"`
	Operations []patchOperation `json:"Operations"`
}

// simplifyPatch gives each operation of a patch a path, and drops those on attributes that are not stored.
// A provider sends a deactivation in one patch with other changes, and none of those may be a reason to refuse it.
func simplifyPatch(body []byte) ([]byte, error) {
	var patch patchBody
	if err := json.Unmarshal(body, &patch); err != nil {
		return nil, err
	}
	if len(patch.Operations) == 0 {
		return nil, errors.New("the patch has no operations")
	}
	var kept []patchOperation
	for _, operation := range patch.Operations {
		parts, err := withPaths(operation)
		if err != nil {
			return nil, err
		}
		for _, part := range parts {
			part.Path = coreSchema.ReplaceAllString(part.Path, "")
			if part.Value == nil && strings.EqualFold(part.Op, scim.PatchOperationReplace) {
				part.Op = scim.PatchOperationRemove
			}
			if keptPath.MatchString(part.Path) {
				kept = append(kept, part)
			}
		}
	}
	if len(kept) == 0 {
		return nil, errNothingKept
	}
	patch.Operations = kept
	return json.Marshal(patch)
}

// withPaths splits an operation on a whole resource into one for each attribute.
func withPaths(operation patchOperation) (parts []patchOperation, err error) {
	if operation.Path != "" {
		return []patchOperation{operation}, nil
	}
	attributes, isObject := operation.Value.(map[string]any)
	if !isObject {
		return nil, errors.New("an operation with no path needs an object as its value")
	}
	for _, path := range slices.Sorted(maps.Keys(attributes)) {
		parts = append(parts, patchOperation{Op: operation.Op, Path: path, Value: attributes[path]})
	}
	return parts, nil
}

// targetOf returns the attribute that an operation changes, in lower case and without its filter, as in "name.givenname".
func targetOf(operation scim.PatchOperation) string {
	path := operation.Path
	target := path.AttributePath.AttributeName + "." + path.AttributePath.SubAttributeName() + path.SubAttributeName()
	return strings.ToLower(strings.TrimSuffix(target, "."))
}

// selector returns what tells whether the filter in an operation's path picks a value of a multi-valued attribute. No filter picks all.
func selector(operation scim.PatchOperation, resource schema.Schema) func(value map[string]any) bool {
	if operation.Path.ValueExpression == nil {
		return func(map[string]any) bool { return true }
	}
	attribute, _ := resource.Attributes.ContainsAttribute(operation.Path.AttributePath.AttributeName) // The library has checked the path.
	validator := filter.NewFilterValidator(operation.Path.ValueExpression, schema.Schema{Attributes: attribute.SubAttributes()})
	return func(value map[string]any) bool { return validator.PassesFilter(value) == nil }
}
