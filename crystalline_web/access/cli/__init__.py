"""The commands for accounts, domains, settings and access. They act as the machine owner."""
