"""scikit-learn classifiers that fit one plane to each class, and give a row to the class of the nearer plane."""

from pyomo_mosvm.planes.dgepsvm import DGEPSVM
from pyomo_mosvm.planes.fetsvm import FETSVM
from pyomo_mosvm.planes.generators import make_crossing_planes, make_xor
from pyomo_mosvm.planes.gepsvm import GEPSVM
from pyomo_mosvm.planes.lstsvm import LSTSVM
from pyomo_mosvm.planes.psvm import PSVM
from pyomo_mosvm.planes.record import PlaneModel, load_plane_model
from pyomo_mosvm.planes.regec import ReGEC
from pyomo_mosvm.planes.twsvm import TWSVM

__all__ = [
    "DGEPSVM",
    "FETSVM",
    "GEPSVM",
    "LSTSVM",
    "PSVM",
    "TWSVM",
    "PlaneModel",
    "ReGEC",
    "load_plane_model",
    "make_crossing_planes",
    "make_xor",
]
