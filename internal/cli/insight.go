package cli

import (
	"strings"

	"github.com/mitchellh/go-wordwrap"
)

type insightCommands struct {
	Inspect  inspectCommand  `cmd:"" group:"Understand" help:"Explain why a user is capped, or not."`
	Preview  previewCommand  `cmd:"" group:"Understand" help:"Say whom a policy would cap or free, and change nothing."`
	Report   reportCommand   `cmd:"" group:"Understand" help:"Show a label's delivery, reach, frequency and over-delivery."`
	Simulate simulateCommand `cmd:"" group:"Understand" help:"Send made-up traffic, and show rate, latency and over-delivery."`
}

// paragraph writes sentences in lines that fit a terminal.
func paragraph(term *Terminal, indent, text string) {
	const width = 100
	term.Printf("%s%s\n", indent, strings.ReplaceAll(wordwrap.WrapString(text, width), "\n", "\n"+indent))
}

// grouped writes 1200 as "1,200".
func grouped[N int | int64](n N) string { return english.Sprintf("%d", n) }

// percent writes a share, and never rounds a little down to nothing.
func percent(part, whole int64) string {
	switch share := 100 * float64(part) / float64(max(whole, 1)); {
	case part == 0:
		return "0%"
	case share < 0.1:
		return "<0.1%"
	default:
		return english.Sprintf("%.1f%%", share)
	}
}
