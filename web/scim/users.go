package scim

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/elimity-com/scim"
	"github.com/elimity-com/scim/schema"

	"launchpad/internal/access"
	"launchpad/internal/admin"
)

type users struct{ explainer }

func (h users) answer(person access.Person, err error) (scim.Resource, error) {
	if err != nil {
		return scim.Resource{}, h.explain(err)
	}
	return describeUser(person), nil
}

func describeUser(person access.Person) scim.Resource {
	user := person.Provisioned
	attributes := scim.ResourceAttributes{"userName": user.UserName, "displayName": person.Name, "active": user.Active}
	if user.GivenName+user.FamilyName != "" {
		attributes["name"] = map[string]any{"givenName": user.GivenName, "familyName": user.FamilyName}
	}
	if user.Email != "" {
		attributes["emails"] = []any{storedEmail(user.Email)}
	}
	return newResource(person.ID, user.ExternalID, person.Created, attributes)
}

// storedEmail describes the one address that is kept.
func storedEmail(address string) map[string]any {
	return map[string]any{"value": address, "type": "work", "primary": true}
}

// setAttribute changes one attribute of a user, named as targetOf does. A nil value removes it.
func setAttribute(user *admin.User, target string, value any) {
	switch target {
	case "active":
		if active, given := value.(bool); given {
			user.Active = active
		}
	case "username":
		user.UserName = textOf(value)
	case "externalid":
		user.ExternalID = textOf(value)
	case "displayname":
		user.Name = textOf(value)
	case "name":
		name, _ := value.(map[string]any)
		setAttribute(user, "name.givenname", name["givenName"])
		setAttribute(user, "name.familyname", name["familyName"])
	case "name.givenname":
		user.GivenName = access.Shorten(textOf(value))
	case "name.familyname":
		user.FamilyName = access.Shorten(textOf(value))
	case "emails":
		user.Email = mainEmail(objectsOf(value))
	case "emails.value":
		user.Email = textOf(value)
	}
}

// mainEmail picks the primary address, else that for work, else the first.
func mainEmail(emails []map[string]any) string {
	var primary, work, first string
	for _, email := range emails {
		address := textOf(email["value"])
		first = cmp.Or(first, address)
		if email["primary"] == true {
			primary = address
		}
		if email["type"] == "work" {
			work = address
		}
	}
	return cmp.Or(primary, work, first)
}

// userOf reads a whole user. active counts if the attributes do not say.
func userOf(attributes scim.ResourceAttributes, active bool) admin.User {
	var user admin.User
	user.Active = active
	for name, value := range attributes {
		setAttribute(&user, strings.ToLower(name), value)
	}
	return user
}

func (h users) Create(r *http.Request, attributes scim.ResourceAttributes) (scim.Resource, error) {
	return h.answer(provisionerOf(r).CreateUser(userOf(attributes, true)))
}

func (h users) Get(r *http.Request, id string) (scim.Resource, error) {
	return h.answer(provisionerOf(r).Person(id))
}

func (users) GetAll(r *http.Request, query scim.ListRequestParams) (scim.Page, error) {
	return pageOf(provisionerOf(r).People(), describeUser, query), nil
}

func (h users) Replace(r *http.Request, id string, attributes scim.ResourceAttributes) (scim.Resource, error) {
	return h.answer(provisionerOf(r).EditUser(id, func(user *admin.User) { *user = userOf(attributes, user.Active) }))
}

func (h users) Patch(r *http.Request, id string, operations []scim.PatchOperation) (scim.Resource, error) {
	return h.answer(provisionerOf(r).EditUser(id, func(user *admin.User) {
		for _, operation := range operations {
			if !selector(operation, schema.CoreUserSchema())(storedEmail(user.Email)) {
				continue
			}
			if operation.Op == scim.PatchOperationRemove {
				operation.Value = nil
			}
			setAttribute(user, targetOf(operation), operation.Value)
		}
	}))
}

func (h users) Delete(r *http.Request, id string) error {
	return h.explain(provisionerOf(r).DeleteUser(id))
}
