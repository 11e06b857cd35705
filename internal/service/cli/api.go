package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"example.com/capline/internal/service/policyreeval/admin"
	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/catalog"
)

// apiFlags are embedded by every command that calls the management API.
type apiFlags struct {
	API adminclient.Config `embed:""`
}

func (f apiFlags) client() (*adminclient.Client, error) { return adminclient.New(f.API) }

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
func (f changeFlags) change(ctx context.Context, term *Terminal, apply func(*adminclient.Client) (admin.Outcome, string, error)) error {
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
	return f.settle(ctx, term, client, before, outcome.Revision)
}

// settle waits for the sweep of a revision, if that was asked for. before is the revision that the change followed.
func (f changeFlags) settle(ctx context.Context, term *Terminal, client *adminclient.Client, before, revision catalog.Revision) error {
	if !f.Wait {
		return nil
	}
	status, err := awaitSweep(ctx, term, client, revision)
	if err == nil && !term.JSON && before < revision {
		term.Printf("swept: %s\n", describeSweep(sweptSince(status, before)))
	}
	return err
}

// replacing says what a put did, given what the request for the old value returned.
func replacing(name, old, now string, getErr error, outcome admin.Outcome) string {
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
	refusal, ok := errors.AsType[*admin.Error](err)
	return ok && refusal.Status == http.StatusNotFound
}
