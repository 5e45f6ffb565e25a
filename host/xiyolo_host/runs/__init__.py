"""Run files: the stream of one measurement as it is kept, and the result that it gives."""
