"""Structured output and tool calls, compared field by field."""
