package cli

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"example.com/capline/internal/ops/size"
	"example.com/capline/internal/service/settings"
)

type sizeCommand struct {
	Impressions amount           `required:"" env:"-" placeholder:"N" help:"Impressions a month, such as 100M or 2.5B."`
	People      amount           `required:"" env:"-" placeholder:"N" help:"People who get an impression within the retention, such as 20M."`
	Identities  float64          `default:"2" env:"-" help:"Identities on one person's impressions."`
	Packages    amount           `default:"10" env:"-" help:"Packages that share a cap: a campaign's, or all of an advertiser's."`
	Capped      percentage       `default:"30%" env:"-" help:"Share of the people who are capped at any moment."`
	Peak        float64          `default:"3" env:"-" help:"The busiest hour's rate over the mean."`
	History     settings.History `embed:""`
}

// amount is a number as people write a large one: 2500000, 2,500,000, 2.5M or 2.5 million.
type amount float64

var amountPattern = regexp.MustCompile(`(?i)^\s*(\d{1,3}(?:[,_ ]\d{3})+|\d+(?:\.\d+)?(?:e\d{1,2})?)\s*(|k|m|b|bn|thousand|million|billion)\s*$`)

func (a *amount) UnmarshalText(text []byte) error {
	match := amountPattern.FindStringSubmatch(strings.ToLower(string(text)))
	if match == nil {
		return fmt.Errorf("%q is not an amount: write it as 2500000 or 2.5M, with k, M or B", text)
	}
	n, err := strconv.ParseFloat(strings.NewReplacer(",", "", "_", "", " ", "").Replace(match[1]), 64)
	*a = amount(n * map[string]float64{"": 1, "k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}[match[2]])
	return err
}

// percentage is a share from 0 to 1. It needs its sign, since 0.5 could be either half or a two-hundredth.
type percentage float64

func (p *percentage) UnmarshalText(text []byte) error {
	digits, signed := strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	n, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if !signed || err != nil {
		return fmt.Errorf("%q is not a percentage, such as 30%%", text)
	}
	*p = percentage(n / 100)
	return nil
}

func (c *sizeCommand) Run(term *Terminal) error {
	traffic := size.Traffic{
		Impressions: float64(c.Impressions), People: float64(c.People), Identities: c.Identities,
		Packages: float64(c.Packages), Capped: float64(c.Capped), Peak: c.Peak, Retention: c.History.Retention,
	}
	if err := traffic.Validate(); err != nil {
		return err
	}
	needs := traffic.Needs()
	return show(term, needs, func() {
		rows := [][]string{{"LOGS IN", "CAP LAYOUT", "CAPLINE CORES", "STORE CORES", "VALKEY MEMORY", "KVROCKS DISK"}}
		for _, n := range needs {
			logs, layout, disk := "Valkey", "packages", "-"
			if n.LogsOnDisk {
				logs, disk = "Kvrocks", humanize.Bytes(uint64(n.Disk))
			}
			if n.CapsByLabel {
				layout = "labels"
			}
			rows = append(rows, []string{logs, layout, fmt.Sprintf("%.2f", n.ProgramCores), fmt.Sprintf("%.2f", n.StoreCores), humanize.Bytes(uint64(n.Memory)), disk})
		}
		term.Table(rows...)
		term.Printf("\n")
		paragraph(term, "", fmt.Sprintf("Kafka's disk: %s for each copy. These are what is in use at the peak, once %s of impressions are remembered. "+
			"Provide twice the cores, half as much memory again and twice Kvrocks's disk, and the same for each replica. "+
			"Kvrocks also takes memory for its cache, and Identity Match about a core for each 10,000 requests a second.",
			humanize.Bytes(uint64(needs[0].KafkaDisk)), traffic.Retention))
	})
}
