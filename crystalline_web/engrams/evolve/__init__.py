"""The evolve queue: engrams that need upkeep, worked out afresh for each caller."""
