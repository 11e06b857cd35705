package backends

import (
	"context"
	"time"

	"go.uber.org/zap"

	"example.com/capline/internal/engine/logstore"
)

// sealOnceUpgraded has the logs written as release 0.1.0 reads them for as long as that may still run beside this one.
func (b *Backends) sealOnceUpgraded(ctx context.Context) {
	b.Logs.SealAfter(0)
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	b.closers = append(b.closers, stop)
	go func() {
		for wait := 50 * time.Millisecond; ; wait = min(wait*5/4, 5*time.Second) {
			upgraded, err := b.Kafka.AllReadSealedLogs(ctx)
			if upgraded {
				b.Logs.SealAfter(logstore.DefaultSealAfter)
				return
			}
			b.Log.Debug("long logs are not sealed until every worker and policy-reeval runs a release that reads them", zap.Error(err))
			select {
			case <-time.After(wait):
			case <-ctx.Done():
				return
			}
		}
	}()
}
