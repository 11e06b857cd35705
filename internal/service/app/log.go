package app

import (
	"os"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// newLogger writes JSON lines to standard error.
func newLogger(level zapcore.Level) *zap.Logger {
	return logger(zapcore.NewJSONEncoder, level)
}

// NewConsoleLogger writes lines for people to standard error.
func NewConsoleLogger(level zapcore.Level) *zap.Logger {
	return logger(zapcore.NewConsoleEncoder, level)
}

func logger(encoder func(zapcore.EncoderConfig) zapcore.Encoder, level zapcore.Level) *zap.Logger {
	config := zap.NewProductionEncoderConfig()
	config.EncodeTime, config.EncodeDuration = zapcore.ISO8601TimeEncoder, zapcore.StringDurationEncoder
	core := zapcore.NewCore(encoder(config), zapcore.Lock(os.Stderr), level)
	// An outage repeats one message. Ten a second, then every hundredth, says as much.
	return zap.New(zapcore.NewSamplerWithOptions(core, time.Second, 10, 100))
}
