package admin

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"go.yaml.in/yaml/v3"

	"example.com/capline/internal/support/bearer"
	"example.com/capline/internal/support/secret"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// adminName is what the history calls CAPLINE_ADMIN_TOKEN and CAPLINE_EXTRA_ADMIN_TOKENS.
const adminName = "admin"

// tokenFileVersion is that of the file's format. A file without one has this one.
const tokenFileVersion = 1

// caller is the holder of a token.
type caller struct {
	api.Caller
	// lastView saves a limited caller from going through the catalog on each request.
	lastView atomic.Pointer[catalog.Snapshot]
}

// view returns the part of a catalog that the caller may see.
func (c *caller) view(whole *catalog.Snapshot) *catalog.Snapshot {
	if !c.Limited() {
		return whole
	}
	view := c.lastView.Load()
	if view == nil || view.Revision() != whole.Revision() {
		view = whole.Within(c.Has)
		c.lastView.Store(view)
	}
	return view
}

// namedTokens is the contents of CAPLINE_ADMIN_TOKENS_FILE: a caller for each token.
type namedTokens struct {
	tokens  bearer.Tokens
	callers []*caller
}

// identify returns the caller whose token is in an Authorization header, or nil.
func (s *Server) identify(authorization string) *caller {
	if s.adminTokens.Allow(authorization) {
		return &caller{Caller: api.Caller{Name: adminName, Role: api.Admin}}
	}
	if s.tokenFile == nil {
		return nil
	}
	named := s.tokenFile.Value()
	if i := named.tokens.Index(authorization); i >= 0 {
		return named.callers[i]
	}
	return nil
}

type tokenItem struct {
	Name  string   `yaml:"name"`
	Token string   `yaml:"token"`
	Role  api.Role `yaml:"role"`
	// Prefixes is a node, so that a list that was left empty is not taken for no limit.
	Prefixes yaml.Node `yaml:"prefixes"`
}

var (
	lineNumber  = regexp.MustCompile(`line \d+: `)
	namePattern = regexp.MustCompile(`^[\pL\pN._@-]{1,64}$`)
)

// parseTokens reads the file. Its errors are logged, so they quote nothing from it: a token may be in the wrong place.
func parseTokens(text []byte) (*namedTokens, error) {
	file := struct {
		Version int         `yaml:"version"`
		Tokens  []tokenItem `yaml:"tokens"`
	}{Version: tokenFileVersion}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil {
		return nil, fmt.Errorf("%swrite YAML with a list `tokens`, whose items have name, token, role and optionally prefixes; `tokens: []` is none",
			lineNumber.FindString(err.Error()))
	}
	if file.Version != tokenFileVersion {
		return nil, fmt.Errorf("version: this release reads version %d", tokenFileVersion)
	}
	named := &namedTokens{}
	for i, item := range file.Tokens {
		who, err := item.caller()
		token := bearer.New(item.Token)
		if err == nil && slices.Contains(named.tokens, token[0]) {
			err = errors.New("an item above has the same token: give each its own")
		}
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
		named.tokens, named.callers = append(named.tokens, token...), append(named.callers, &caller{Caller: who})
	}
	return named, nil
}

func (item tokenItem) caller() (api.Caller, error) {
	who := api.Caller{Name: item.Name, Role: item.Role}
	switch token := strings.TrimSpace(item.Token); {
	case len([]rune(token)) < secret.MinLength:
		return who, fmt.Errorf("token must have at least %d characters: use the output of `openssl rand -hex 32`", secret.MinLength)
	case !namePattern.MatchString(item.Name):
		return who, errors.New("name must be 1 to 64 letters, digits, or any of . _ @ -")
	case item.Name == adminName:
		return who, errors.New("the name admin stands for CAPLINE_ADMIN_TOKEN: choose another")
	case strings.Contains(item.Name, token):
		return who, errors.New("name holds the token, and the history shows names: choose another")
	case !item.Role.Includes(api.Read):
		return who, errors.New("role must be read, edit or admin")
	case item.Prefixes.IsZero():
		return who, nil
	}
	// Without its colon, acme would also cover acme2.
	wrong := func(prefix string) bool {
		return !strings.HasSuffix(prefix, ":") || policy.Label(prefix+"x").Validate() != nil
	}
	if item.Prefixes.Decode(&who.Prefixes) != nil || !who.Limited() || slices.ContainsFunc(who.Prefixes, wrong) {
		return who, errors.New(`prefixes must list starts of labels that end in a colon, as in ["acme:"]; leave it out for all labels`)
	}
	return who, nil
}
