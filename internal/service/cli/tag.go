package cli

import (
	"cmp"
	"errors"

	"example.com/capline/internal/service/settings"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/seller"
)

type tagCommand struct {
	Seller     seller.URL          `arg:"" help:"The seller's agent URL."`
	Package    catalog.PackageID   `arg:"" optional:"" default:"*" help:"The package id. Without it, the tag serves all of the seller's packages through {PACKAGE_ID}."`
	Base       string              `name:"pixel-url" placeholder:"URL" help:"Where browsers reach ingest, such as https://px.example."`
	Dialect    pixel.Dialect       `name:"for" env:"-" enum:"adcp,gam,vast" default:"adcp" help:"Whose macros to use: adcp, gam (Google Ad Manager) or vast."`
	Token      string              `name:"tmpx-macro" env:"-" placeholder:"MACRO" help:"The publisher's macro for the token's first slot, if it is not the usual one."`
	Token2     string              `name:"tmpx2-macro" env:"-" placeholder:"MACRO" help:"The same for the second slot."`
	Signatures settings.Signatures `embed:""`
}

func (c *tagCommand) Run(term *Terminal) error {
	if c.Base == "" {
		return errors.New("CAPLINE_PIXEL_URL is not set: it is where browsers reach ingest, such as https://px.example")
	}
	macros, err := c.Dialect.Macros()
	if err != nil {
		return err
	}
	macros.Token, macros.Token2 = cmp.Or(c.Token, macros.Token), cmp.Or(c.Token2, macros.Token2)
	url, err := pixel.Tag{Base: c.Base, Package: catalog.Ref{Seller: c.Seller, ID: c.Package}, Macros: macros}.URL(pixel.Signatures(c.Signatures))
	if err != nil {
		return err
	}
	return show(term, map[string]string{"url": url}, func() { term.Printf("%s\n", url) })
}
