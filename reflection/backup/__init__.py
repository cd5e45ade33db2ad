"""The backup of a team domain's pages, on a branch of its repository."""

BRANCH = "crystalline/reflections"
JOB = "backup.push"
