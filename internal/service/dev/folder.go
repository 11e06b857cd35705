package dev

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

	"example.com/capline/pkg/tmpx"
)

// Settings holds values by their environment variables.
type Settings map[string]string

// The settings that a stack decides, and that other commands look for.
const (
	KafkaBrokers = "CAPLINE_KAFKA_BROKERS"
	TopicPrefix  = "CAPLINE_TOPIC_PREFIX"
	ValkeyURL    = "CAPLINE_VALKEY_URL"
	CapValkeyURL = "CAPLINE_CAP_VALKEY_URL"
	TMPXKeys     = "CAPLINE_TMPX_KEYS"
	PixelURL     = "CAPLINE_PIXEL_URL"
	PixelSecret  = "CAPLINE_PIXEL_SECRET"
	AdminURL     = "CAPLINE_ADMIN_URL"
	AdminToken   = "CAPLINE_ADMIN_TOKEN"
	MatchURL     = "CAPLINE_MATCH_URL"
	MatchToken   = "CAPLINE_MATCH_TOKEN"
)

var (
	// locators are the settings that tell one deployment from another.
	locators = []string{KafkaBrokers, ValkeyURL, CapValkeyURL, PixelURL, AdminURL, MatchURL}
	// addresses and secrets are the settings that a stack shares with other commands.
	addresses = []string{KafkaBrokers, TopicPrefix, TMPXKeys, PixelURL, AdminURL, MatchURL}
	secrets   = []string{PixelSecret, AdminToken, MatchToken}
)

// Shares reports whether Find can ever give a setting.
func Shares(variable string) bool {
	return slices.Contains(addresses, variable) || slices.Contains(secrets, variable)
}

// Folder is where a stack keeps its broker's data, its keys and its settings.
type Folder string

// OrDefault returns f, or the user's default folder if f is empty.
func (f Folder) OrDefault() (Folder, error) {
	if f != "" {
		path, err := filepath.Abs(string(f))
		return Folder(path), err
	}
	home, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("CAPLINE_DEV_DIR is not set, and there is no default: %w", err)
	}
	return Folder(filepath.Join(home, "capline", "dev")), nil
}

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// lock makes the folder if need be, and keeps a second stack out of it.
func (f Folder) lock() (*flock.Flock, error) {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, fmt.Errorf("CAPLINE_DEV_DIR: %w", err)
	}
	lock := flock.New(f.path("lock"))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("CAPLINE_DEV_DIR: %w", err)
	case !locked:
		return nil, fmt.Errorf("another `capline dev` is using %s: stop it, or set CAPLINE_DEV_DIR", f)
	}
	return lock, nil
}

const (
	manifestName    = "settings.json"
	manifestVersion = 1
)

// manifest is what other commands learn of a stack. It holds no secret that the user gave.
type manifest struct {
	V int `json:"v"`
	// Secrets are those that a stack has ever made here.
	Secrets Settings `json:"secrets"`
	// Settings are the last stack's addresses, and the Secrets that it used.
	Settings Settings `json:"settings"`
	// Locators holds a digest of each, because a Valkey URL may have a password.
	Locators Settings `json:"locators"`
	// InMemory says that the last stack had no Valkey for its logs.
	InMemory bool `json:"in_memory"`
}

func digest(value string) string {
	sum := sha256.Sum256([]byte(value))
	return hex.EncodeToString(sum[:8])
}

func (f Folder) read() (*manifest, error) {
	m := &manifest{V: manifestVersion, Secrets: Settings{}}
	text, err := os.ReadFile(f.path(manifestName))
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	}
	if err == nil {
		err = json.Unmarshal(text, m)
	}
	if err == nil && m.V != manifestVersion {
		err = fmt.Errorf("it has version %d, and this release reads version %d", m.V, manifestVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", f.path(manifestName), err)
	}
	return m, nil
}

func (f Folder) write(m *manifest, used Settings) error {
	m.Settings, m.Locators, m.InMemory = Settings{}, Settings{}, used[ValkeyURL] == ""
	for _, name := range addresses {
		if used[name] != "" {
			m.Settings[name] = used[name]
		}
	}
	for name, secret := range m.Secrets {
		if used[name] == secret {
			m.Settings[name] = secret
		}
	}
	for _, name := range locators {
		m.Locators[name] = digest(used[name])
	}
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return maybe.WriteFile(f.path(manifestName), text, 0o600)
}

// completeSecrets fills in the secrets that settings lack, with the same ones as last time.
func (f Folder) completeSecrets(m *manifest, settings Settings) error {
	for _, name := range secrets {
		if settings[name] != "" {
			continue
		}
		if m.Secrets[name] == "" {
			m.Secrets[name] = rand.Text() + rand.Text()
		}
		settings[name] = m.Secrets[name]
	}
	if settings[TMPXKeys] != "" {
		return nil
	}
	settings[TMPXKeys] = f.path("tmpx-keys.json")
	if _, err := os.Stat(settings[TMPXKeys]); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	key, err := tmpx.GenerateKey("dev", time.Now())
	if err != nil {
		return err
	}
	keys, err := tmpx.NewKeySet(key)
	if err != nil {
		return err
	}
	return keys.WriteFile(settings[TMPXKeys])
}

// Found is what a command may know of the stack that last ran in a folder. It is empty if none has.
type Found struct {
	Settings Settings
	// InMemory says that the stack keeps its logs in its own process.
	InMemory bool
	// Elsewhere names the user's setting that points at another deployment. The rest is then empty.
	Elsewhere string
}

// Find looks for a stack, unless the settings that the user has given point at
// another deployment: mixing the two could sign a real tag with a dev secret.
func (f Folder) Find(given func(variable string) string) (Found, error) {
	m, err := f.read()
	if err != nil || len(m.Settings) == 0 {
		return Found{}, err
	}
	for _, name := range locators {
		if value := given(name); value != "" && digest(value) != m.Locators[name] {
			return Found{Elsewhere: name}, nil
		}
	}
	return Found{Settings: m.Settings, InMemory: m.InMemory}, nil
}
