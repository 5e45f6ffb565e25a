"""Devices, run files, analysis, reports and the workflows that join the other packages."""
