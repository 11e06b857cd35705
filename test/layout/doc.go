// Package layout tests what the programs and libraries link. depguard, in .golangci.yml, checks direct imports.
package layout
