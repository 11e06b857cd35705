// Package program wires each of Capline's programs: its settings, what it
// opens, and the services that it runs.
package program
