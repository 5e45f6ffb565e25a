"""The search for the most accurate network within an energy budget."""
