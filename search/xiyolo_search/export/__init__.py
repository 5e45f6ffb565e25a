"""TFLite files, written straight from a graph with neither torch nor TensorFlow."""
