"""Every change to pages, their threads and their files. Each takes a Caller, and checks first."""
