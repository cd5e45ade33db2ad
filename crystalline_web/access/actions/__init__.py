"""Every change to who reads what: check, change, audit, and move the epoch, in one transaction."""
