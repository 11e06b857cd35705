package stream

import "github.com/twmb/franz-go/pkg/kgo"

// Security says how connections to Kafka are encrypted and authenticated.
type Security struct{}

func (Security) options() ([]kgo.Opt, error) { return nil, nil }
