package logformat

import "slices"

// numbering gives distinct values the numbers from zero up. There are usually
// a handful, so it searches them until there are many.
type numbering[T comparable] struct {
	values []T
	index  map[T]int32
}

func (n *numbering[T]) reset() { n.values, n.index = n.values[:0], nil }

// of returns a value's number, and adds the value if it is new.
func (n *numbering[T]) of(value T) int32 {
	const few = 16
	next := int32(len(n.values))
	if next <= few {
		if i := slices.Index(n.values, value); i >= 0 {
			return int32(i)
		}
	} else {
		if n.index == nil {
			n.index = map[T]int32{}
			for i := range next {
				n.index[n.values[i]] = i
			}
		}
		if i, known := n.index[value]; known {
			return i
		}
		n.index[value] = next
	}
	n.values = append(n.values, value)
	return next
}
