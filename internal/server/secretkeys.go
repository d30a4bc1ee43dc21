package server

import (
	"fmt"
	"os"
	"path/filepath"
)

// ReadSecretKeys reads the secret keys in a data directory, and never makes one.
func ReadSecretKeys(dir string) ([]string, error) {
	path := filepath.Join(dir, SecretKeyFile)
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("%w: put the server's %s there, name its directory as --data, or pass --secret-key", err, SecretKeyFile)
	}
	return keysIn(path, "")
}
