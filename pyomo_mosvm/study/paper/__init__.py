"""The reproduction of Pirouz and Pirouz (2023)."""
