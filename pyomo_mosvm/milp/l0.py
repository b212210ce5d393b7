"""The ℓ₀ front with a big M."""

from pyomo_mosvm.formulations.l0 import l0_model
from pyomo_mosvm.milp.selection_run import SelectionRun


class Run(SelectionRun):
    formulation = l0_model
