"""The models as Pyomo AbstractModels, one file each, on a shared hinge block. Nothing here solves."""
