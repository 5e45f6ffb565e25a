"""Training detectors and supernets, and running them, with torch."""
