"""Pages that agents write from engrams, their threads, sharing on purpose and the Review."""
