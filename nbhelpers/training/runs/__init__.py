"""What surrounds the loop: the run folder, checkpoints, scores on the way, and the report."""
