package store_test

import (
	"testing"
	"time"

	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/store"
)

func TestANoteIsReadOnlyInItsOwnVersion(t *testing.T) {
	type progress struct {
		Done int `json:"done"`
	}
	ctx, memory := t.Context(), store.NewMemory(time.Now)
	note := store.Note[progress]{In: memory, Name: "work", Version: 1}
	must.Do(note.Save(ctx, progress{7}, time.Now().Add(time.Hour)))
	if stored := string(must.Get(memory.Get(ctx, []string{"work"}))[0]); stored != `{"v":1,"done":7}` {
		t.Errorf("it is stored as %s", stored)
	}
	newer := store.Note[progress]{In: memory, Name: "work", Version: 2}
	if own, other := must.Get(note.Load(ctx)), must.Get(newer.Load(ctx)); own.Done != 7 || other.Done != 0 {
		t.Errorf("its own version reads %v, and another %v", own, other)
	}
	must.Do(note.Delete(ctx))
	if got := must.Get(note.Load(ctx)); got.Done != 0 {
		t.Errorf("a deleted note reads %v", got)
	}
}
