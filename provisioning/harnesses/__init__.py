"""The coding harnesses: what a description consists of, the descriptions, and where one is installed."""
