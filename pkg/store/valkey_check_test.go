package store_test

import (
	"strings"
	"testing"

	"example.com/capline/pkg/store"
)

func TestAServerOlderThanValkeyNineIsRefusedWithTheReason(t *testing.T) {
	for want, info := range map[string]map[string]string{
		"is Valkey 8.1.3, but cap state needs": {"valkey_version": "8.1.3", "redis_version": "7.2.4"},
		"is Redis 7.0.15, but cap state needs": {"redis_version": "7.0.15"},
		"set it to noeviction":                 {"valkey_version": "10.0.0", "maxmemory_policy": "volatile-lru"},
	} {
		if err := (store.Server{Info: info}).Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives %v", info, err)
		}
	}
}
