"""Who someone is: accounts, tokens and sign-in."""
