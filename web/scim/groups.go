package scim

import (
	"net/http"
	"slices"

	"github.com/elimity-com/scim"
	"github.com/elimity-com/scim/schema"

	"launchpad/internal/access"
)

type groups struct{ explainer }

func (h groups) answer(group access.Group, err error) (scim.Resource, error) {
	if err != nil {
		return scim.Resource{}, h.explain(err)
	}
	return describeGroup(group), nil
}

func describeGroup(group access.Group) scim.Resource {
	members := []any{}
	for _, id := range group.Members {
		members = append(members, describeMember(id))
	}
	return newResource(group.ID, group.ExternalID, group.Created, scim.ResourceAttributes{"displayName": group.Name, "members": members})
}

func describeMember(id string) map[string]any { return map[string]any{"value": id} }

func memberIDs(value any) (ids []string) {
	for _, member := range objectsOf(value) {
		ids = append(ids, textOf(member["value"]))
	}
	return ids
}

func replaceWith(attributes scim.ResourceAttributes) func(*access.Group) {
	return func(group *access.Group) {
		group.Name = textOf(attributes["displayName"])
		group.ExternalID = textOf(attributes["externalId"])
		group.Members = memberIDs(attributes["members"])
	}
}

func (h groups) Create(r *http.Request, attributes scim.ResourceAttributes) (scim.Resource, error) {
	return h.answer(provisionerOf(r).CreateGroup(replaceWith(attributes)))
}

func (h groups) Get(r *http.Request, id string) (scim.Resource, error) {
	return h.answer(provisionerOf(r).Group(id))
}

func (groups) GetAll(r *http.Request, query scim.ListRequestParams) (scim.Page, error) {
	return pageOf(provisionerOf(r).Groups(), describeGroup, query), nil
}

func (h groups) Replace(r *http.Request, id string, attributes scim.ResourceAttributes) (scim.Resource, error) {
	return h.answer(provisionerOf(r).EditGroup(id, replaceWith(attributes)))
}

func (h groups) Patch(r *http.Request, id string, operations []scim.PatchOperation) (scim.Resource, error) {
	return h.answer(provisionerOf(r).EditGroup(id, func(group *access.Group) {
		for _, operation := range operations {
			switch targetOf(operation) {
			case "displayname":
				group.Name = textOf(operation.Value)
			case "externalid":
				group.ExternalID = textOf(operation.Value)
			case "members":
				group.Members = patchMembers(group.Members, operation)
			}
		}
	}))
}

// patchMembers takes both ways to remove a member: a filter in the path, as Okta writes it, and a list as the value, as Entra does.
func patchMembers(members []string, operation scim.PatchOperation) []string {
	listed := memberIDs(operation.Value)
	switch {
	case operation.Op == scim.PatchOperationAdd:
		return append(members, listed...)
	case operation.Op == scim.PatchOperationRemove && operation.Value != nil:
		return slices.DeleteFunc(members, func(id string) bool { return slices.Contains(listed, id) })
	}
	picks := selector(operation, schema.CoreGroupSchema())
	members = slices.DeleteFunc(members, func(id string) bool { return picks(describeMember(id)) })
	return append(members, listed...)
}

func (h groups) Delete(r *http.Request, id string) error {
	return h.explain(provisionerOf(r).DeleteGroup(id))
}
