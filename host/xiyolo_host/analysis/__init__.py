"""From a power trace and its load blocks to energy an inference, with an interval."""
