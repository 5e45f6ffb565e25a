"""The `sim` device: this CPU, with a simulated Power Module behind the real pipe format."""
