"""Real processes that start in milliseconds: runs that can be paused, and other clients of the file."""

import multiprocessing
import os
import sys
from contextlib import contextmanager

import duckdb
from tqdm import tqdm

from pipelines.workflow.run import execute_run
from tests.fakes.lastfm import KEY
from tests.workflow.samples import load_dataset_config

FORK_CONTEXT = multiprocessing.get_context("forkserver")
FORK_CONTEXT.set_forkserver_preload([__name__, "tests.workflow.warm_up"])
TIMEOUT_SECONDS = 120


class ChildProcess:
    """Calls `target(pipe, *arguments)` in a forked process, which is killed when the context ends."""

    def __init__(self, target, *arguments):
        self.pipe, child_pipe = FORK_CONTEXT.Pipe()
        self.process = FORK_CONTEXT.Process(target=target, args=(child_pipe, *arguments), daemon=True)
        self.process.start()
        child_pipe.close()

    def receive_message(self):
        assert self.pipe.poll(TIMEOUT_SECONDS), f"The child sent no message for {TIMEOUT_SECONDS} seconds."
        return self.pipe.recv()

    def send_request(self, message=None):
        self.pipe.send(message)
        return self.receive_message()

    def kill(self):
        self.process.kill()
        self.process.join()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


def run_dataset(pipe, project, pause_before=None):
    """Send the name of the step `pause_before`, and wait for a message before running it. Send the record last."""
    os.environ["LASTFM_API_KEY"] = KEY

    def run_step(name, step, *arguments):
        if name == pause_before:
            pipe.send(name)
            pipe.recv()
        return step(*arguments)

    pipe.send(execute_run(load_dataset_config(project), runner=run_step))


@contextmanager
def pause_run(project, step):
    """`send_request()` resumes the run, and returns its record."""
    with ChildProcess(run_dataset, project, step) as child:
        assert child.receive_message() == step
        yield child


def run_until_file_change(pipe, project, change_index):
    """Pause at rename or removal number `change_index`, counted from the rename that publishes."""
    changes = []

    def handle_audit_event(event, arguments):
        if event in ("os.rename", "os.remove") and (changes or str(arguments[1]) == str(project.file)):
            changes.append(event)
            if len(changes) == change_index:
                pipe.send(event)
                pipe.recv()

    sys.addaudithook(handle_audit_event)
    run_dataset(pipe, project)


def hold_progress_lock(pipe):
    with tqdm.get_lock():
        pipe.send("locked")
        pipe.recv()


def serve_queries(pipe, path, read_only):
    with duckdb.connect(path, read_only=read_only) as connection:
        pipe.send("open")
        while query := pipe.recv():
            pipe.send(connection.execute(query).fetchall())
    pipe.send("closed")


def open_client(project, *, read_only):
    """`send_request(query)` returns rows, and `send_request()` closes the file."""
    child = ChildProcess(serve_queries, project.file, read_only)
    assert child.receive_message() == "open"
    return child
