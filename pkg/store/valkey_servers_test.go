package store

import "testing"

const clusterNodes = `a 127.0.0.1:7001@17001 master - 0 1 2 connected 100-16383
b 127.0.0.1:7000@17000,host myself,master - 0 0 1 connected 0-2 5 [5->-a] [100-<-a]
c 127.0.0.1:7002@17002 slave b 0 1 1 connected
`

func TestOwnSlotsAreTheAnsweringNodesWithoutThoseItIsImporting(t *testing.T) {
	if got := ownSlots(clusterNodes).Text(2); got != "100111" {
		t.Errorf("the slots' bits are %s", got)
	}
}

func FuzzOwnSlots(f *testing.F) {
	f.Add(clusterNodes)
	f.Add("b - myself - 0 0 1 connected 9-3 16383 16384 -1")
	f.Fuzz(func(t *testing.T, nodes string) {
		if slots := ownSlots(nodes); slots.Sign() < 0 || slots.Cmp(allSlots) > 0 {
			t.Error("a slot is out of range")
		}
	})
}
