"""Reads that need the pages: yeses, who sees each section, what a change would cost, and the export."""
