package doctor

import "example.com/capline/pkg/store"

// examineKvrocks looks at what is particular to Kvrocks. setting gives one of its settings, or nothing.
func examineKvrocks(s subject, server store.Server, setting func(name string) string) {
	if used, limit := server.Disk(); limit > 0 && used >= fullRatio*limit {
		s.warn("its disk is %.0f%% full, compactions need room, and at 100%% the workers stall: give it more, or add a shard", 100*used/limit)
	}
	if setting("rocksdb.write_options.disable_wal") == "yes" {
		s.warn("it keeps no write-ahead log, so a crash loses writes and replicas get none: set rocksdb.write_options.disable_wal to no")
	}
	if server.Number("connected_slaves") > 0 && setting("use-rsid-psync") == "no" {
		s.warn("after a failover the old primary could rejoin with writes that the new one never had: set use-rsid-psync to yes on every node")
	}
}
