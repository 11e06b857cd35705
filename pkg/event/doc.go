// Package event encodes and decodes the records of Capline's topics. It does no I/O.
//
// Capline writes MessagePack maps, and reads those or JSON. Unknown fields are
// ignored. A record that can never be used gives a [*Rejection]. Each event
// has a JSON Schema in the repository's schemas folder.
package event
