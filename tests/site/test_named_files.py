"""Where a report goes when its path is not a plain file."""

import os
import threading


def test_a_link_is_written_through_and_kept(project):
    project.setup().cli("run")
    (project.root / "link.md").symlink_to(project.write("real.md", ""))
    assert project.cli("report", "--markdown", "link.md").code == 0
    assert (project.root / "link.md").is_symlink()
    assert "accurate" in (project.root / "real.md").read_text()


def test_a_pipe_is_written_to_and_not_replaced(project):
    project.setup().cli("run")
    pipe, received = project.root / "pipe", []
    os.mkfifo(pipe)
    reader = threading.Thread(target=lambda: received.append(pipe.read_text()), daemon=True)
    reader.start()
    assert project.cli("report", "--markdown", "pipe").code == 0
    assert pipe.is_fifo()
    reader.join()
    assert "accurate" in received[0]
