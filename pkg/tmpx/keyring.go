package tmpx

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/renameio/v2"
	"go.uber.org/zap"

	"example.com/capline/internal/support/reload"
	"example.com/capline/internal/support/setting"
)

// Keyring is the keys in a file, which may change while a program runs.
type Keyring struct {
	file *reload.File[KeySet]
}

// LoadKeyring reads a file of private keys, for opening tokens.
func LoadKeyring(path string) (*Keyring, error) { return load(path, ParsePrivateKeySet) }

// LoadPublicKeyring reads a file of keys for sealing, which needs no private halves.
func LoadPublicKeyring(path string) (*Keyring, error) { return load(path, ParseKeySet) }

func load(path string, parse func([]byte) (*KeySet, error)) (*Keyring, error) {
	if path == "" {
		return nil, fmt.Errorf(`%s is not set: it names the key file, which "capline keys generate" writes`, setting.TMPXKeys)
	}
	file, err := reload.Open(path, parse)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", setting.TMPXKeys, err)
	}
	return &Keyring{file}, nil
}

// Keys returns the present keys. The pointer changes when the file does.
func (r *Keyring) Keys() *KeySet { return r.file.Value() }

// Reload reads the file again. After an error the keys stay as they were.
func (r *Keyring) Reload() error {
	_, err := r.file.Reload()
	return err
}

// Watch takes up each change of the file within a second, until ctx ends. A
// file that is missing or wrong is logged, and the keys stay as they were.
func (r *Keyring) Watch(ctx context.Context, log *zap.Logger) { r.file.Watch(ctx, log) }

// ReadKeyFile reads a file of private keys once.
func ReadKeyFile(path string) (*KeySet, error) {
	file, err := reload.Open(path, ParsePrivateKeySet)
	if err != nil {
		return nil, err
	}
	return file.Value(), nil
}

// WriteFile saves the set with its private halves. A new file is for its owner
// only. A reader sees the old file or the new one, never a part.
func (s *KeySet) WriteFile(path string) error {
	text, err := json.MarshalIndent(s.Private(), "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, append(text, '\n'), 0o600)
}
