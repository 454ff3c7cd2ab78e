"""Imported by the fork server, so that its children start with the libraries and kernels loaded."""

import os
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import RLock

from tqdm import tqdm

from tests.project import Project
from tests.workflow.samples import QUICK, create_ratings

# tqdm shares its lock across forks, so a child that is killed while it holds it would hang all later ones.
os.register_at_fork(after_in_child=lambda: tqdm.set_lock(RLock()))

import_module("connectors.lastfm")
with TemporaryDirectory() as directory:
    Project(Path(directory)).publish_rows(create_ratings(), **QUICK)
