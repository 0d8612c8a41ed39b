package deploy

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"launchpad/engine"
	"launchpad/internal/base/childenv"
	"launchpad/internal/store/setting"
)

// Vault encrypts secrets with a key that is kept apart from the store.
type Vault interface {
	Seal(secret, scope string) ([]byte, error)
	Unseal(sealed []byte, scope string) (string, error)
}

// A record is a stored model.
type record struct {
	// Spec lacks its credentials, which are in Sealed.
	Spec    engine.Spec `json:"spec"`
	Sealed  []byte      `json:"sealed,omitempty"`
	Added   time.Time   `json:"added"`
	Starter bool        `json:"starter,omitempty"`
}

// credentials are what is sealed. Env is whole, to keep its order.
type credentials struct {
	APIKey string
	Env    []string
}

// scope ties sealed credentials to a model and its address, so that they never go to another.
func scope(spec engine.Spec) string { return "model " + spec.Name + " " + spec.URL }

// records lists the stored models, oldest first and the starter last.
func (r *Registry) records() []record {
	var records []record
	for _, stored := range r.stored.All() {
		records = append(records, stored.Value)
	}
	return slices.SortedFunc(slices.Values(records), func(a, b record) int {
		if a.Starter != b.Starter {
			return b.Added.Compare(a.Added) // A starter has the zero date, so this puts it last.
		}
		return a.Added.Compare(b.Added)
	})
}

func (r *Registry) save(change *setting.Change, rec record) error {
	spec := rec.Spec
	rec.Spec.APIKey = ""
	rec.Spec.Env = slices.DeleteFunc(slices.Clone(spec.Env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return childenv.IsSecret(name)
	})
	if spec.APIKey != "" || len(rec.Spec.Env) < len(spec.Env) {
		secret, err := json.Marshal(credentials{APIKey: spec.APIKey, Env: spec.Env})
		if err != nil {
			return err
		}
		rec.Sealed, err = r.deps.Vault.Seal(string(secret), scope(spec))
		if err != nil {
			return err
		}
	}
	return r.stored.Set(change, setting.Any, spec.Name, rec)
}

// unseal returns a record's Spec. If its credentials cannot be read, the Spec lacks them.
func (r *Registry) unseal(rec record) engine.Spec {
	if rec.Sealed == nil {
		return rec.Spec
	}
	var c credentials
	secret, err := r.deps.Vault.Unseal(rec.Sealed, scope(rec.Spec))
	if err == nil {
		err = json.Unmarshal([]byte(secret), &c)
	}
	if err != nil {
		r.deps.Log.Error("a model's credentials cannot be read; deploy it again", "model", rec.Spec.Name, "error", err)
		return rec.Spec
	}
	rec.Spec.APIKey = c.APIKey
	rec.Spec.Env = c.Env
	return rec.Spec
}
