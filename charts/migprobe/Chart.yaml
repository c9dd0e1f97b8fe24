apiVersion: v2
name: migprobe
description: Checks GPU and MIG utilization telemetry against a known load
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
