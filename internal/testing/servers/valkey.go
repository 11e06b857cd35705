package servers

import (
	"context"
	"crypto/tls"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/valkey-io/valkey-go"
)

// Valkey returns the settings of an empty Valkey that is this test's own.
func Valkey(t T) Settings {
	t.Helper()
	if production(t) {
		return StartValkeyCluster(t, ValkeyOptions{TLS: new(NewCertificates(t)), ACL: AllCommands}).Settings()
	}
	if address := os.Getenv("CAPLINE_TEST_VALKEY_URL"); address != "" {
		return borrowValkey(t, address)
	}
	return StartValkey(t, ValkeyOptions{}).Settings()
}

// borrowValkey lends a running server to one test at a time. It insists on an empty
// one, because it flushes the server afterwards.
func borrowValkey(t T, address string) Settings {
	t.Helper()
	lock := flock.New(filepath.Join(os.TempDir(), "capline-test-valkey.lock"))
	check(t, lock.Lock())
	t.Cleanup(func() { check(t, lock.Unlock()) })
	option, err := valkey.ParseURL(address)
	check(t, err)
	client := connect(t, option)
	for node, connection := range client.Nodes() {
		keys, err := connection.Do(context.Background(), connection.B().Dbsize().Build()).AsInt64()
		check(t, err)
		if keys > 0 {
			t.Fatalf("CAPLINE_TEST_VALKEY_URL: %s holds %d keys; the tests flush it, so it must be empty", node, keys)
		}
	}
	t.Cleanup(func() {
		for _, connection := range client.Nodes() {
			// A replica refuses, and follows its primary.
			connection.Do(context.Background(), connection.B().Flushdb().Build())
		}
	})
	return Settings{"CAPLINE_VALKEY_URL": address}
}

// AllCommands is an ACL that allows everything.
const AllCommands = "~* &* +@all"

// administrator is the account of this package's own connections and of replication,
// so that a test can give [User] as few rights as it likes.
const administrator = "administrator"

// ValkeyOptions change the servers that this package starts.
type ValkeyOptions struct {
	// Kvrocks starts Apache Kvrocks in Valkey's place. It has no users, so any ACL only gives it a password.
	Kvrocks bool
	// TLS, when set, is the only way in, and clients must show a certificate.
	TLS *Certificates
	// ACL, when set, turns the default user off and gives these rules to [User].
	ACL string
	// Config holds more lines of the server's configuration, such as "maxmemory 10mb".
	Config []string
}

// ValkeyServer is one process. A Valkey saves nothing, so a restart empties it. A Kvrocks keeps its data.
type ValkeyServer struct {
	*Process
	Address string
	// Dir is where it keeps its files.
	Dir     string
	options ValkeyOptions
	tls     *tls.Config
}

// StartValkey starts a standalone server.
func StartValkey(t T, options ValkeyOptions) *ValkeyServer {
	t.Helper()
	return startValkey(t, options, nil)
}

func startValkey(t T, options ValkeyOptions, config []string, args ...string) *ValkeyServer {
	t.Helper()
	s := &ValkeyServer{Address: FreeAddress(t), Dir: t.TempDir(), options: options}
	config = append(config, "bind 127.0.0.1", `dir "`+s.Dir+`"`)
	if c := options.TLS; c != nil {
		s.tls = c.Config(t)
		config = append(config, "tls-port "+Port(s.Address), "tls-replication yes",
			`tls-ca-cert-file "`+c.CA+`"`, `tls-cert-file "`+c.Cert+`"`, `tls-key-file "`+c.Key+`"`)
	} else {
		config = append(config, "port "+Port(s.Address))
	}
	name, program, own := "Valkey", []string{"valkey-server"}, options.valkeyConfig()
	if options.Kvrocks {
		name, program, own = "Kvrocks", []string{"kvrocks", "-c"}, options.kvrocksConfig(t)
	}
	file := WriteFile(t, "server.conf", strings.Join(slices.Concat(config, own, options.Config), "\n")+"\n")
	command := func() *exec.Cmd {
		return exec.Command(Tool(t, program[0]), slices.Concat(program[1:], []string{file}, args)...)
	}
	s.Process = StartProcess(t, name+" at "+s.Address, command, func() error {
		_, err := s.try("PING")
		return err
	})
	return s
}

func (o ValkeyOptions) valkeyConfig() []string {
	config := []string{`save ""`, "repl-diskless-sync-delay 0", "repl-diskless-load swapdb"}
	if o.TLS != nil {
		config = append(config, "port 0", "tls-cluster yes")
	}
	if o.ACL != "" {
		config = append(config, "user default off",
			"user "+User+" on >"+Password+" "+o.ACL,
			"user "+administrator+" on >"+Password+" "+AllCommands,
			"primaryuser "+administrator, "primaryauth "+Password)
	}
	return config
}

// account returns the name under which the server knows a user. Kvrocks knows only the default one.
func (o ValkeyOptions) account(user string) string {
	if o.Kvrocks {
		return "default"
	}
	return user
}

// Settings returns the settings with which Capline reaches the server.
func (s *ValkeyServer) Settings() Settings { return s.settings(nil) }

func (s *ValkeyServer) settings(query url.Values) Settings {
	settings := Settings{}
	address := url.URL{Scheme: "valkey", Host: s.Address, RawQuery: query.Encode()}
	if c := s.options.TLS; c != nil {
		address.Scheme = "valkeys"
		settings = Settings{"CAPLINE_VALKEY_TLS_CA": c.CA, "CAPLINE_VALKEY_TLS_CERT": c.Cert, "CAPLINE_VALKEY_TLS_KEY": c.Key}
	}
	if s.options.ACL != "" {
		address.User = url.User(s.options.account(User))
		settings["CAPLINE_VALKEY_PASSWORD"] = Password
	}
	settings["CAPLINE_VALKEY_URL"] = address.String()
	return settings
}

// ForCapState turns a Valkey's settings into those of a separate server for cap state.
func (s Settings) ForCapState() Settings {
	renamed := Settings{}
	for name, value := range s {
		renamed[strings.Replace(name, "CAPLINE_VALKEY_", "CAPLINE_CAP_VALKEY_", 1)] = value
	}
	return renamed
}

// Client returns a client with every right, which is closed when the test ends.
// On a node of a cluster, it reaches the whole cluster.
func (s *ValkeyServer) Client() valkey.Client {
	s.t.Helper()
	return connect(s.t, s.clientOption())
}

// Do runs one command that must succeed on this very server, on a new connection.
func (s *ValkeyServer) Do(command ...string) valkey.ValkeyMessage {
	s.t.Helper()
	reply, err := s.try(command...)
	if err != nil {
		s.t.Fatalf("%s: %s: %v", s.name, strings.Join(command, " "), err)
	}
	return reply
}

func (s *ValkeyServer) try(command ...string) (valkey.ValkeyMessage, error) {
	option := s.clientOption()
	option.ForceSingleClient = true
	client, err := valkey.NewClient(option)
	if err != nil {
		return valkey.ValkeyMessage{}, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return client.Do(ctx, client.B().Arbitrary(command...).Build()).ToMessage()
}

func (s *ValkeyServer) clientOption() valkey.ClientOption {
	option := valkey.ClientOption{InitAddress: []string{s.Address}, TLSConfig: s.tls, DisableCache: true}
	if s.options.ACL != "" {
		option.Username, option.Password = s.options.account(administrator), Password
	}
	return option
}

func connect(t T, option valkey.ClientOption) valkey.Client {
	t.Helper()
	option.DisableCache = true
	client, err := valkey.NewClient(option)
	check(t, err)
	t.Cleanup(client.Close)
	return client
}
