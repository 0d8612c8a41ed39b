package provider

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"launchpad/internal/base/problem"
)

// KeyFile is the name, in the state directory, of the secret that providers' keys are encrypted with.
const KeyFile = "providers.key"

const secretSize = 32

// vault is the path of the key file, which is made when the first key is sealed.
type vault string

func (v vault) cipher() (cipher.AEAD, error) {
	secret, err := os.ReadFile(string(v))
	if err != nil {
		return nil, err
	}
	if len(secret) != secretSize {
		return nil, fmt.Errorf("%s is damaged", string(v))
	}
	block, err := aes.NewCipher(secret)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// create writes the key file whole or not at all, and durably, before anything depends on it.
func (v vault) create() error {
	dir, err := os.Open(filepath.Dir(string(v)))
	if err != nil {
		return err
	}
	defer dir.Close()
	file, err := os.CreateTemp(dir.Name(), KeyFile+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	secret := make([]byte, secretSize)
	rand.Read(secret)
	_, err = file.Write(secret)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return errors.Join(os.Link(file.Name(), string(v)), dir.Sync())
}

// seal encrypts key so that it opens only with the same scope. No key is sealed as nil.
func (v vault) seal(key, scope string) ([]byte, error) {
	if key == "" {
		return nil, nil
	}
	aead, err := v.cipher()
	if errors.Is(err, fs.ErrNotExist) {
		err = v.create()
		if err == nil {
			aead, err = v.cipher()
		}
	}
	if err != nil {
		return nil, problem.Conflict("", "the key cannot be encrypted: %v; restore the key file, or remove it and give each provider's key again", err)
	}
	return aead.Seal(nil, nil, []byte(key), []byte(scope)), nil
}

func (v vault) open(sealed []byte, scope string) (string, error) {
	if sealed == nil {
		return "", nil
	}
	const advice = "restore that file and restart, or give the provider's key again"
	aead, err := v.cipher()
	if err != nil {
		return "", fmt.Errorf("its key cannot be decrypted: %w; %s", err, advice)
	}
	key, err := aead.Open(nil, nil, sealed, []byte(scope))
	if err != nil {
		return "", fmt.Errorf("its key was not encrypted with %s; %s", string(v), advice)
	}
	return string(key), nil
}

// Seal encrypts another part's secret with the same key file, so that it opens only with the same scope.
func (r *Registry) Seal(secret, scope string) ([]byte, error) { return r.vault.seal(secret, scope) }

// Unseal undoes Seal.
func (r *Registry) Unseal(sealed []byte, scope string) (string, error) {
	return r.vault.open(sealed, scope)
}
