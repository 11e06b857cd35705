// Package programs tests what every built program owes its operator: help, a
// version, refusing wrong settings by name, and stopping cleanly.
package programs
