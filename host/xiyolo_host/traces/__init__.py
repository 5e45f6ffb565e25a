"""Readers of other tools' power logs, and what turns a log into traces and blocks."""
