"""Runs poolwatch and its peers side by side. tests/bench/run.sh is the way in."""
