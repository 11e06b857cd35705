// Package setting names settings in the libraries' messages. A library's caller
// knows a setting as a field, and the user of a program knows it as a variable.
package setting

import "cmp"

// Name prints as the field that it holds, unless the program has renamed it.
type Name string

// The settings that the libraries' messages name.
const (
	Retention           Name = "the retention"
	KafkaBrokers        Name = "stream.Config.Brokers"
	TopicPrefix         Name = "stream.Config.Prefix"
	KafkaTLS            Name = "stream.Security.TLS"
	KafkaCA             Name = "stream.Security.Files.CA"
	KafkaCert           Name = "stream.Security.Files.Cert"
	KafkaKey            Name = "stream.Security.Files.Key"
	KafkaSASL           Name = "stream.Security.SASL"
	KafkaUsername       Name = "stream.Security.Username"
	KafkaPassword       Name = "stream.Security.Password"
	KafkaAllowCleartext Name = "stream.Security.AllowCleartext"
	KafkaTokenURL       Name = "stream.OAuth.TokenURL"
	KafkaTokenFile      Name = "stream.OAuth.TokenFile"
	ValkeyCA            Name = "store.Security.Files.CA"
	ValkeyCert          Name = "store.Security.Files.Cert"
	ValkeyKey           Name = "store.Security.Files.Key"
	TMPXKeys            Name = "the keyring's path"
	MaxTokenAge         Name = "pixel.Config.MaxTokenAge"
	Countries           Name = "pixel.Config.Countries"
	PixelSecret         Name = "pixel.Signatures.Secret"
	AllowUnsigned       Name = "pixel.Signatures.AllowUnsigned"
)

var renamed map[Name]string

// Rename gives the names that a program's users know. Call it only from an init function.
//
// It holds for the whole process, because messages leave by many ways (errors, HTTP
// answers, dead letters, the Kafka client's log), and most are plain text by then.
func Rename(names map[Name]string) { renamed = names }

func (n Name) String() string { return cmp.Or(renamed[n], string(n)) }
