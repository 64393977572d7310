"""What every other package stands on: errors, files, steps, waiting and progress."""
