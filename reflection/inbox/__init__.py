"""The inbox. It stores references only, and makes each line from the projection when it is shown or sent."""
