"""OpenTelemetry traces as runs: the GenAI conventions, OpenInference, Laminar and the AI SDK."""

PROTOBUF = "application/x-protobuf"
JSON = "application/json"
