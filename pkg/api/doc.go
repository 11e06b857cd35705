// Package api holds the bodies of the management API's requests and responses,
// which schemas/openapi/admin.yaml describes. Package adminclient is the client.
package api
