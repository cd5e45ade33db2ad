"""What there is: domains, their repositories and who collaborates on those."""
