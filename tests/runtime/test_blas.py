from tests.truth import python


def test_a_limit_covers_the_pool_that_scipy_loads_meanwhile_and_ends_with_its_block():
    during, after = python(
        "import numpy, threadpoolctl\n"
        "from pyomo_mosvm.runtime.blas import one_blas_thread, scipy_linalg\n"
        "show = lambda: print(*{pool['num_threads'] for pool in threadpoolctl.threadpool_info()})\n"
        "before = threadpoolctl.threadpool_info()[0]['num_threads']\n"
        "with one_blas_thread():\n"
        "    with one_blas_thread(): scipy_linalg()\n"
        "    show()\n"
        "print({pool['num_threads'] for pool in threadpoolctl.threadpool_info()} == {before})"
    ).splitlines()
    assert (during, after) == ("1", "True")
