"""Limits BLAS and the kernels to a dataset's `threads`, and creates the executor that runs its blocks."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec

import scipy.linalg  # noqa: F401 (SciPy has its own BLAS, which can be limited only once it is loaded)
from threadpoolctl import threadpool_limits

from connectors.errors import TastebudError
from pipelines.config.dataset import DatasetConfig
from pipelines.kernels.executor import Executor


@contextmanager
def open_executor(dataset: DatasetConfig, *, in_flow: bool = False) -> Iterator[Executor]:
    """Yield a thread pool or a Dask executor. With `in_flow`, the latter connects through Prefect's task runner."""
    with threadpool_limits(dataset.threads), closing(create_executor(dataset, in_flow)) as executor:
        yield executor


def create_executor(dataset: DatasetConfig, in_flow: bool) -> Executor:
    if not dataset.dask_scheduler:
        return Executor(dataset.threads)
    if not find_spec("prefect_dask"):
        raise TastebudError("dask_scheduler needs Dask. Install tastebud with its extra: tastebud[dask].")
    from pipelines.distributed.dask_executor import DaskExecutor

    return DaskExecutor(dataset.dask_scheduler, in_flow=in_flow)
