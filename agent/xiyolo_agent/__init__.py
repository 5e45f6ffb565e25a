"""The program that runs on the board: sensors, runners and the stream. Python 3.6."""
