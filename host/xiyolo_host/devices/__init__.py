"""Reaching a device, locally or over SSH, and talking to the agent on it."""
