"""Whom a domain reaches: its settings, its readers, its yeses and its export."""
