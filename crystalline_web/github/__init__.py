"""GitHub: the App, collaborators, sign-in, webhooks, and team domains."""
