package settings

import "example.com/capline/internal/support/setting"

// A program that takes these flags names their variables in the libraries' messages.
func init() {
	setting.Rename(map[setting.Name]string{
		setting.Retention:           "CAPLINE_RETENTION",
		setting.KafkaBrokers:        "CAPLINE_KAFKA_BROKERS",
		setting.TopicPrefix:         "CAPLINE_TOPIC_PREFIX",
		setting.KafkaTLS:            "CAPLINE_KAFKA_TLS",
		setting.KafkaCA:             "CAPLINE_KAFKA_TLS_CA",
		setting.KafkaCert:           "CAPLINE_KAFKA_TLS_CERT",
		setting.KafkaKey:            "CAPLINE_KAFKA_TLS_KEY",
		setting.KafkaSASL:           "CAPLINE_KAFKA_SASL",
		setting.KafkaUsername:       "CAPLINE_KAFKA_USERNAME",
		setting.KafkaPassword:       "CAPLINE_KAFKA_PASSWORD",
		setting.KafkaAllowCleartext: "CAPLINE_KAFKA_ALLOW_CLEARTEXT_CREDENTIALS",
		setting.KafkaTokenURL:       "CAPLINE_KAFKA_OAUTH_TOKEN_URL",
		setting.KafkaTokenFile:      "CAPLINE_KAFKA_OAUTH_TOKEN_FILE",
		// There may be two Valkeys, and the message starts with the variable of the URL.
		setting.ValkeyCA:   "*_TLS_CA",
		setting.ValkeyCert: "*_TLS_CERT",
		setting.ValkeyKey:  "*_TLS_KEY",

		setting.TMPXKeys:      "CAPLINE_TMPX_KEYS",
		setting.MaxTokenAge:   "CAPLINE_MAX_TOKEN_AGE",
		setting.Countries:     "CAPLINE_COUNTRIES",
		setting.PixelSecret:   "CAPLINE_PIXEL_SECRET",
		setting.AllowUnsigned: "CAPLINE_ALLOW_UNSIGNED_PIXELS",
	})
}
