"""`python -m pyomo_mosvm` is `mosvm`."""

from pyomo_mosvm.cli import main

if __name__ == "__main__":
    main()
