import time

from crystalline_web import config, status_file
from crystalline_web.status_file import Run


def test_counts_and_runs_are_written_apart():
    run = Run("club", "reflect", time.time() + 60, ("club",))
    status_file.write(open_items={"club": 2, "sci-fi": 1})
    status_file.write(runs=[run, Run("sci-fi", "evolve", time.time() - 1)])
    status_file.write(open_items={"sci-fi": 0})
    assert status_file.read() == ({"club": 2}, [run])


def test_a_damaged_file_is_empty():
    (config.state_dir() / "status.json").write_text('{"runs": 3')
    assert status_file.read() == ({}, [])
