"""The chaos test. docs/reliability.md describes its method."""
