# SPDX-License-Identifier: BSD-2-Clause
"""A guest that the host does not let run is not a hung one."""

from types import SimpleNamespace

from capio.machine import silence


def test_time_on_a_run_queue_is_not_silence(tmp_path, monkeypatch):
    def at(now, **waits):
        monkeypatch.setattr(silence, "time", SimpleNamespace(monotonic=lambda: now))
        for thread, seconds in waits.items():
            folder = tmp_path / "7/task" / thread
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "schedstat").write_text(f"1 {seconds * 10**9} 3\n")
        return quiet.seconds()

    quiet = silence.Silence(7, tmp_path)
    assert at(100, main=5, cpu=50) == 0
    assert at(112) == 12
    assert at(120, main=6, cpu=65) == 5
    quiet.reset()
    assert (at(130), at(131)) == (0, 1)
