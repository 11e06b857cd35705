apiVersion: v2
name: capline
description: Impression tracking and frequency caps for AdCP Trusted Match, on your Kafka and Valkey.
type: application
version: 0.1.0
appVersion: 0.1.0
# The pre-stop delay uses the sleep action, because the image has no shell.
kubeVersion: ">=1.30.0-0"
keywords: [adcp, frequency-cap, kafka, valkey]
