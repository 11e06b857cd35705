package cli_test

import (
	"testing"

	"example.com/capline/internal/service/dev"
)

func TestCommandsFindTheDevStackUnlessToldOfAnother(t *testing.T) {
	stack := startStack(t)
	run(t, 0, "export CAPLINE_ADMIN_URL="+stack.Settings[dev.AdminURL], "dev-settings")
	run(t, 0, "with the settings of `capline dev`", "policy", "list")
	run(t, 0, "exists", "topics", "create")
	tag := []string{"tag", "seller-a.example", "pkg-1"}
	run(t, 0, stack.Settings[dev.PixelURL], tag...)
	run(t, 2, dev.PixelSecret, append(tag, "--pixel-url", "https://px.example")...)
	t.Setenv(dev.PixelURL, "https://px.example")
	run(t, 1, "because CAPLINE_PIXEL_URL names another deployment", "policy", "list")
}
