"""Reading an artifact in the dialect its author wrote, and writing it in a harness's. No file is touched."""
