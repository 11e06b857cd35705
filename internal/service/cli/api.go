package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
)

// apiFlags are embedded by every command that calls the management API.
type apiFlags struct {
	AdminURL   string `name:"admin-url" placeholder:"URL" help:"Where policy-reeval serves the management API."`
	AdminToken string `name:"admin-token" placeholder:"TOKEN" help:"Bearer token of the management API."`
}

func (f apiFlags) client() (*adminclient.Client, error) {
	switch {
	case strings.TrimSpace(f.AdminURL) == "":
		return nil, errors.New("CAPLINE_ADMIN_URL is not set: give the address of policy-reeval, such as http://127.0.0.1:8081, or start `capline dev`")
	case strings.TrimSpace(f.AdminToken) == "":
		return nil, errors.New("CAPLINE_ADMIN_TOKEN is not set: give your own token, or the one that policy-reeval was started with")
	}
	return adminclient.New(adminclient.Config{URL: f.AdminURL, Token: f.AdminToken, URLName: "CAPLINE_ADMIN_URL"})
}

// ask makes one call to the API and shows its answer.
func ask[T any](term *Terminal, flags apiFlags, call func(*adminclient.Client) (T, error), forPeople func(T)) error {
	client, err := flags.client()
	if err != nil {
		return err
	}
	answer, err := call(client)
	if err != nil {
		return err
	}
	return show(term, answer, func() { forPeople(answer) })
}

// changeFlags are embedded by every command that changes the catalog.
type changeFlags struct {
	apiFlags `embed:""`
	Wait     bool `env:"-" help:"Return only when cap state has been swept for the change."`
}

// change makes one change, which also returns how to say what it did.
func (f changeFlags) change(ctx context.Context, term *Terminal, apply func(*adminclient.Client) (api.Outcome, string, error)) error {
	client, err := f.client()
	if err != nil {
		return err
	}
	outcome, done, err := apply(client)
	if err != nil {
		return err
	}
	if err := show(term, outcome, func() { term.Printf("%s (revision %d)\n", done, outcome.Revision) }); err != nil {
		return err
	}
	before := outcome.Revision
	if outcome.Changed {
		before--
	}
	return f.waitIfAsked(ctx, term, client, before, outcome.Revision)
}

// waitIfAsked waits for the sweep of a revision, if that was asked for. before is the revision that the change followed.
func (f changeFlags) waitIfAsked(ctx context.Context, term *Terminal, client *adminclient.Client, before, revision catalog.Revision) error {
	if !f.Wait {
		return nil
	}
	status, err := awaitSweep(ctx, term, client, revision)
	switch {
	case err != nil || term.JSON || before >= revision:
	case len(status.Sweeps) == 0: // A limited token is not shown them.
		term.Printf("swept\n")
	default:
		term.Printf("swept: %s\n", describeSweep(sweptSince(status, before)))
	}
	return err
}

// replacing says what a put did, given what the request for the old value returned.
func replacing(name, old, now string, getErr error, outcome api.Outcome) string {
	switch {
	case !outcome.Changed:
		return fmt.Sprintf("unchanged %s: %s", name, now)
	case isNotFound(getErr):
		return fmt.Sprintf("created %s: %s", name, now)
	case getErr != nil:
		return fmt.Sprintf("put %s: %s", name, now)
	}
	return fmt.Sprintf("changed %s: %s -> %s", name, old, now)
}

func isNotFound(err error) bool {
	refusal, ok := errors.AsType[*api.Error](err)
	return ok && refusal.Status == http.StatusNotFound
}
