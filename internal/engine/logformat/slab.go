package logformat

// slab cuts many small slices from a few large ones. The zero slab is ready.
type slab[T any] struct {
	free  []T
	chunk int
}

func (s *slab[T]) take(n int) []T {
	if n > len(s.free) {
		s.chunk = min(2*s.chunk+16, 1<<14) // A small batch should stay small.
		if n > s.chunk {
			return make([]T, n)
		}
		s.free = make([]T, s.chunk)
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}
