"""Certificates: their format, their writer, and the checker that trusts nothing but exact arithmetic."""
