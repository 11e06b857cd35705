package cli

import (
	"context"
	"slices"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/service/settings"
	"example.com/capline/pkg/stream"
)

type topicsCommand struct {
	Create topicsCreateCommand `cmd:"" help:"Make the topics that do not exist. Existing ones are checked, and left as they are."`
}

type topicsCreateCommand struct {
	Kafka   settings.Kafka   `embed:""`
	Layout  kafka.Layout     `embed:""`
	History settings.History `embed:""`
}

type topicState struct {
	Topic   string `json:"topic"`
	Created bool   `json:"created"`
}

func (c *topicsCreateCommand) Run(ctx context.Context, term *Terminal) error {
	cluster, err := kafka.Connect(ctx, c.Kafka.Config(), term.Log, nil)
	if err != nil {
		return err
	}
	defer cluster.Close()
	created, err := cluster.CreateTopics(ctx, c.Layout, c.History.Retention)
	if err != nil {
		return err
	}
	if err := cluster.CheckTopics(ctx, stream.Topics()...); err != nil {
		return err
	}
	var states []topicState
	rows := [][]string{{"TOPIC", "STATE"}}
	for _, topic := range stream.Topics() {
		state := topicState{cluster.Name(topic), slices.Contains(created, topic)}
		states = append(states, state)
		rows = append(rows, []string{state.Topic, map[bool]string{true: "created", false: "exists"}[state.Created]})
	}
	return show(term, states, func() { term.Table(rows...) })
}
