package catalogfile

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// maxExpanded is the most bytes of a file with each alias written out.
const maxExpanded = 2 * MaxSize

var errAliases = fmt.Errorf("with its aliases written out, the file would have more than %d MB", maxExpanded>>20)

// anchorSizes holds the size of each node that has an anchor, so that measuring takes one pass.
type anchorSizes map[*yaml.Node]int

// expandedSize is about how many bytes a node has with each alias written out, or
// just over maxExpanded. An alias inside its own anchor counts as nothing.
func (a anchorSizes) expandedSize(node *yaml.Node) int {
	const punctuation = 2
	size := len(node.Value) + punctuation + a[node.Alias]
	for _, child := range node.Content {
		size = min(size+a.expandedSize(child), maxExpanded+1)
	}
	if node.Anchor != "" {
		a[node] = size
	}
	return size
}
