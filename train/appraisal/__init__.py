"""What stands beside a value: its range, its warnings, its comparables and its reasons."""
