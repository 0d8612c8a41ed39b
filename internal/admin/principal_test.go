package admin_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/admin/admintest"
	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
)

// reads lists the operations that a viewer may call. An operation that is not listed must refuse a viewer.
var reads = strings.Fields(`
	ExportSettings People PolicyFiles RaiseRequests SignOnSettings
	Activity Administrators AlertSettings Alerts Aliases Attention Backups Baselines CacheSettings Client Clients
	CostSettings Egress Endpoint Examine ExportCatalog ExportUsage GPUHistory GPUReport GatewayHealth GuardPolicy HasModel Key Keys
	LimitOwners LimitRevisions ListModels Metrics ModelCatalog ModelLogs ModelPulls MonthSpend Notices ParseFilter ParseOwner
	ParseRequests ParseUsage PlaygroundModels Policy Price PriceCatalog PriceHistory PriceWithoutOverride Prices PricesRevision
	Provider Receipt RecentLatency Recommendations Repairs Requests Retention Routing Savings ShowModel Status Statuses VisionModel
	Benchmark Benchmarks Capacity Dependents FailedModelLogs Incidents Routes SearchActivity
	AlertChannels MailServer DeletedClients ListClients
	Allowed MemberPolicy Offering Team
	CanReadTurn Captures
	ExportStatement Statement
	Conversation Conversations ExportSettings ParseConversations ParseTurns
	Summary Teams Tiers Tokens TrueCost Usage UsedModels`)

type box struct {
	admin.Deps
	service *admin.Service
	gate    *admin.Gate
	root    admin.Principal
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newBox(t *testing.T) *box {
	deps := admintest.Deps(t)
	return &box{Deps: deps, service: admin.New(deps), gate: admin.NewGate(deps.Directory, ""), root: admin.CommandLine()}
}

func (b *box) viewer(t *testing.T) admin.Principal {
	_, secret, err := b.service.CreateToken(b.root, "grafana", access.RoleViewer)
	if err != nil {
		t.Fatal(err)
	}
	return must(b.gate.TokenHolder(secret))
}

// addClient makes a team with one client, who has a key, a limit and a request.
func (b *box) addClient(t *testing.T, team, client string) (key access.Key, secret, request string) {
	must(b.service.CreateTeam(b.root, team, access.TeamSettings{}))
	must(b.service.CreateClient(b.root, client, access.ClientSettings{Team: team}))
	key, secret, keyErr := b.service.CreateKey(b.root, client, access.KeySettings{})
	limitErr := b.service.AddLimit(b.root, quota.Owner{Scope: quota.Client, Name: client}, dailyLimit("5"))
	row := &meter.Row{ID: meter.NewID(time.Now()), Outcome: meter.Answered, Rates: b.Book.Price(admintest.Model).Rates}
	row.Labels = meter.Labels{meter.Team: team, meter.Client: client, meter.Model: admintest.Model}
	row.Price(pricing.Tokens{Fresh: 400, Output: 60}, meter.Computed)
	if err := errors.Join(keyErr, limitErr, b.Ledger.Commit(row)); err != nil {
		t.Fatal(err)
	}
	return key, secret, row.ID.String()
}

func dailyLimit(dollars string) quota.TypedLimit {
	return quota.TypedLimit{Dimension: "cost", Window: "day", Amount: dollars}
}

// callAll calls every operation as who. It takes each other argument from args by its type, or else leaves it zero.
func (b *box) callAll(t *testing.T, who admin.Principal, check func(name string, results []any, err error), args ...any) {
	byType := map[reflect.Type]reflect.Value{reflect.TypeFor[context.Context](): reflect.ValueOf(t.Context())}
	for _, arg := range append(args, who, time.Minute, admin.RequestQuery{Limit: 1}) {
		byType[reflect.TypeOf(arg)] = reflect.ValueOf(arg)
	}
	for method, call := range reflect.ValueOf(b.service).Methods() {
		types := slices.Collect(call.Type().Ins())
		if !slices.Contains(types, reflect.TypeFor[admin.Principal]()) {
			t.Fatalf("%s takes no Principal", method.Name)
		}
		if call.Type().IsVariadic() {
			types[len(types)-1] = types[len(types)-1].Elem()
		}
		var in []reflect.Value
		for _, argType := range types {
			value, given := byType[argType]
			if !given {
				value = reflect.Zero(argType)
			}
			in = append(in, value)
		}
		var results []any
		for _, result := range call.Call(in) {
			results = append(results, result.Interface())
		}
		err, _ := results[len(results)-1].(error)
		check(method.Name, results[:len(results)-1], err)
	}
}

func isForbidden(err error) bool {
	p, ok := errors.AsType[*problem.Error](err)
	return ok && p.Kind == problem.KindForbidden
}

func TestEveryOperationRefusesAPrincipalWithoutTheRight(t *testing.T) {
	b := newBox(t)
	_, secret, _ := b.addClient(t, "ml", "ci")
	for _, c := range []struct {
		name    string
		who     admin.Principal
		allowed []string
	}{
		{"nobody", admin.Principal{}, nil},
		{"a key holder", must(b.gate.KeyHolder(secret, time.Now())), []string{"Endpoint", "Notices", "OwnConversation", "OwnConversations", "OwnUsage", "AskForRaise", "OwnRaiseRequests", "OwnCaptures", "StartOwnCapture", "StopOwnCapture", "OwnCapturedTurn", "DeleteOwnCapturedTurns"}},
		{"a viewer", b.viewer(t), reads},
	} {
		logged := len(must(b.service.Activity(b.root, 0, 100)))
		b.callAll(t, c.who, func(name string, _ []any, err error) {
			if allowed := slices.Contains(c.allowed, name); isForbidden(err) == allowed {
				t.Errorf("%s by %s: got %v, want allowed to be %t", name, c.name, err, allowed)
			}
		}, "ci")
		if now := len(must(b.service.Activity(b.root, 0, 100))); now != logged && !slices.Contains(c.allowed, "StartOwnCapture") {
			t.Errorf("%s made %d changes", c.name, now-logged)
		}
	}
}

func TestTheServiceAndTheGateHaveNoExportedField(t *testing.T) {
	for _, boundary := range []reflect.Type{reflect.TypeFor[admin.Service](), reflect.TypeFor[admin.Gate](), reflect.TypeFor[admin.Principal]()} {
		for _, field := range reflect.VisibleFields(boundary) {
			if field.IsExported() {
				t.Errorf("%s.%s is exported", boundary.Name(), field.Name)
			}
		}
	}
}

func TestAPrincipalLimitedToATeamNeitherSeesNorChangesAnother(t *testing.T) {
	b := newBox(t)
	b.addClient(t, "Payments", "ann")
	key, _, request := b.addClient(t, "other-team", "other-client")
	logged := len(must(b.service.Activity(b.root, 0, 100)))
	for _, name := range []string{"other-team", "other-client", key.ID, request} {
		for _, owner := range []quota.Owner{{Scope: quota.Team, Name: "other-team"}, {Scope: quota.Client, Name: "other-client"}, {Scope: quota.Key, Name: key.ID}} {
			b.callAll(t, b.root.LimitedTo("Payments"), func(operation string, results []any, _ error) {
				if shown := fmt.Sprintf("%+v", results); strings.Contains(shown, "other-") || strings.Contains(shown, key.ID) {
					t.Errorf("%s of %s shows %s", operation, name, shown)
				}
			}, name, owner, 100, dailyLimit("9"))
		}
	}
	if now := len(must(b.service.Activity(b.root, 0, 100))); now != logged {
		t.Errorf("%d changes were made", now-logged)
	}
}

func TestAPrincipalLimitedToATeamManagesItsClientsButNotItsBudget(t *testing.T) {
	b := newBox(t)
	b.addClient(t, "Payments", "ann")
	lead := b.root.LimitedTo("payments")
	if clients := must(b.service.Clients(lead)); len(clients) != 1 {
		t.Errorf("the clients are %v", clients)
	}
	if err := b.service.PutLimit(lead, setting.Any, quota.Owner{Scope: quota.Client, Name: "ann"}, dailyLimit("9")); err != nil {
		t.Errorf("a client's limit: %v", err)
	}
	if err := b.service.PutLimit(lead, setting.Any, quota.Owner{Scope: quota.Team, Name: "Payments"}, dailyLimit("9")); !isForbidden(err) {
		t.Errorf("the team's limit: %v", err)
	}
	for _, change := range []admin.ClientChange{{Team: new("")}, {Providers: new([]string{"acme"})}, {Weight: new(9)}} {
		if _, err := b.service.UpdateClient(lead, setting.Any, "ann", change); !isForbidden(err) {
			t.Errorf("%+v: %v", change, err)
		}
	}
}
