package server

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hookline-dev/hookline/internal/manage"
	"github.com/hookline-dev/hookline/internal/seal"
	"github.com/hookline-dev/hookline/internal/store"
	"github.com/hookline-dev/hookline/internal/webhook"
)

// The files that a server keeps beside its SQLite database.
const (
	AdminKeyFile  = "admin.key"
	SecretKeyFile = "secret.key"
	URLFile       = "url"
)

const minKeyLength = 24

// fillKeys reads or makes the keys that were not given.
func (s *Settings) fillKeys() (err error) {
	if s.Database != "" {
		if len(s.AdminKey) == 0 || len(s.SecretKey) == 0 {
			return errors.New("--database needs --admin-key and --secret-key, the same on every node: make each with `openssl rand -base64 32`")
		}
		return nil
	}
	if err := os.MkdirAll(s.Data, 0o700); err != nil {
		return fmt.Errorf("make the data directory: %w", err)
	}
	_, err = os.Stat(filepath.Join(s.Data, store.FileName))
	fresh := errors.Is(err, fs.ErrNotExist)
	if len(s.SecretKey) == 0 {
		path := filepath.Join(s.Data, SecretKeyFile)
		if _, err := os.Stat(path); !fresh && errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is missing, and the database needs it: restore it, or pass --secret-key", path)
		}
		if s.SecretKey, err = keysIn(path, seal.NewKey()); err != nil {
			return err
		}
	}
	if len(s.AdminKey) == 0 {
		if s.AdminKey, err = keysIn(filepath.Join(s.Data, AdminKeyFile), webhook.NewKeySecret("hk_admin_")); err != nil {
			return err
		}
	}
	return nil
}

// keysIn reads a file of keys, one to a line. A missing file is first made, whole or not at all, with the fresh key.
func keysIn(path, fresh string) ([]string, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createDurably(path, fresh+"\n"); err == nil || errors.Is(err, fs.ErrExist) {
			text, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return nil, err
	}
	keys := strings.Fields(strings.TrimPrefix(string(text), "\uFEFF"))
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s is empty: restore it", path)
	}
	return keys, nil
}

// createDurably leaves the directory's own sync to SQLite, which does one as it creates its log there.
func createDurably(path, text string) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".key")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Link(file.Name(), path)
}

func (s *Settings) operatorKeys() (manage.OperatorKeys, error) {
	keys := manage.OperatorKeys{}
	for _, kind := range []struct {
		flag    string
		role    manage.Role
		secrets []string
	}{{"--admin-key", manage.Admin, s.AdminKey}, {"--publish-key", manage.Publisher, s.PublishKey}, {"--gateway-key", manage.Gateway, s.GatewayKey}} {
		for _, secret := range kind.secrets {
			secret = strings.TrimSpace(secret)
			if len(secret) < minKeyLength {
				return nil, fmt.Errorf("%s is shorter than %d characters: make one with `openssl rand -base64 32`", kind.flag, minKeyLength)
			}
			if role, taken := keys[webhook.HashKey(secret)]; taken && role != kind.role {
				return nil, fmt.Errorf("%s repeats a key of another kind: give each kind its own", kind.flag)
			}
			keys[webhook.HashKey(secret)] = kind.role
		}
	}
	return keys, nil
}
