package app

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/coreos/go-systemd/v22/journal"

	"launchpad/configs"
	"launchpad/engine/driver"
	"launchpad/internal/access"
	"launchpad/internal/app/starter"
	"launchpad/internal/base/pages"
	"launchpad/internal/cli/connect"
	"launchpad/internal/store/setting"
)

const firstClient = "default"

// welcome brings up the starter model, if it is wanted, and tells the person
// who started us what to do next. With no config file they get a key too.
func (a *App) welcome(ctx context.Context) error {
	wantsStarter := a.config.StarterModel && len(a.fleet.Models()) == 0
	if !wantsStarter && a.takeover.predecessor != nil {
		return nil
	}
	if !wantsStarter {
		return a.showConsole()
	}
	if a.config.Path != "" {
		if err := a.showConsole(); err != nil {
			return err
		}
		a.keepTryingStarter(ctx)
		return nil
	}
	endpoint, err := a.startStarter(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.out, "\nLaunchpad is serving %s.\n", endpoint.Model)
	if err := a.showConsole(); err != nil {
		return err
	}
	return a.showKey(endpoint)
}

// keepStarter has the starter model served from the first request on, if an earlier daemon left its engine running.
func (a *App) keepStarter() {
	if !a.config.StarterModel {
		return
	}
	for _, m := range configs.Models() {
		if spec := driver.CatalogSpec(m); m.Starter && a.fleet.CanAdopt(spec) {
			a.registry.KeepStarter(spec)
		}
	}
}

// keepTryingStarter retries the starter model, since the network may come up late. It gives up once the box has any model.
func (a *App) keepTryingStarter(ctx context.Context) {
	const firstWait, longestWait = 5 * time.Second, 5 * time.Minute
	for wait := firstWait; len(a.fleet.Models()) == 0; wait = min(2*wait, longestWait) {
		_, err := a.startStarter(ctx)
		if err == nil || ctx.Err() != nil {
			return
		}
		a.log.Error("there is no starter model", "error", err, "retry_in", wait)
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

func (a *App) startStarter(ctx context.Context) (connect.Endpoint, error) {
	spec, err := starter.Prepare(ctx, a.config.StateDir, a.out)
	if err != nil {
		return connect.Endpoint{}, err
	}
	err = a.registry.OfferStarter(spec)
	model, ok := a.fleet.Model(spec.Name)
	if !ok {
		return connect.Endpoint{}, err
	}
	info, err := model.Ready(ctx)
	if err != nil {
		return connect.Endpoint{}, fmt.Errorf("start %s: %w\n%s", spec.Name, err, strings.Join(model.Logs(), "\n"))
	}
	return connect.Endpoint{URL: a.url, Model: spec.Name, ContextTokens: info.ContextTokens, CAFile: a.caFile}, nil
}

func (a *App) showConsole() error {
	fmt.Fprintf(a.out, "\nConsole: %s\n", a.url)
	if a.caFile != "" {
		fmt.Fprintf(a.out, "Browsers and agents must trust %s\n", a.caFile)
	}
	token, err := a.directory.SetupLink(time.Now())
	if err != nil || token == "" {
		return err
	}
	// The journal must hold no secret.
	if toJournal, _ := journal.StdoutIsJournalStream(); toJournal {
		fmt.Fprintln(a.out, "To set the admin password, run: sudo launchpad admin reset-password")
	} else {
		fmt.Fprintf(a.out, "Set the admin password (the link works once): %s\n", a.url+pages.Password(token))
	}
	return nil
}

func (a *App) showKey(endpoint connect.Endpoint) error {
	had, err := a.directory.HasHadClients()
	if err != nil {
		return err
	}
	if had {
		endpoint.Key = "YOUR_KEY"
		fmt.Fprintln(a.out, "Use the key from the first start, or make another under Clients.")
	} else {
		endpoint.Key, err = a.createFirstKey()
		if err != nil {
			return err
		}
		fmt.Fprintf(a.out, "Your first client key (shown only now): %s\n", endpoint.Key)
	}
	fmt.Fprintf(a.out, "\nTo use Claude Code, paste this into another terminal:\n\n%s\n", connect.Claude(endpoint))
	return nil
}

func (a *App) createFirstKey() (secret string, err error) {
	err = setting.Apply(a.db, access.System, func(change *setting.Change) error {
		_, err := a.directory.CreateClient(change, firstClient, access.ClientSettings{})
		return err
	})
	if err != nil {
		return "", err
	}
	_, secret, err = a.directory.CreateKey(access.System, firstClient, access.KeySettings{Label: "first key"})
	return secret, err
}
