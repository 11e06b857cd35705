package kafka

// Owns reports whether the group has given this consumer a partition. Just after
// a rebalance, two members may both think so.
func (c *Consumer) Owns(partition int32) bool {
	c.owned.mu.Lock()
	defer c.owned.mu.Unlock()
	return c.owned.claims[partition] != nil
}
