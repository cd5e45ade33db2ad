"""Pages, threads and baselines as text. Nothing here imports Django or touches a file."""
