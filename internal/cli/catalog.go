package cli

import "example.com/capline/pkg/adminclient"

type catalogCommands struct{}

// apiFlags are embedded by every command that calls the management API.
type apiFlags struct {
	API adminclient.Config `embed:""`
}

func (f apiFlags) client() (*adminclient.Client, error) { return adminclient.New(f.API) }
