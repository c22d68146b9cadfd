"""`detect --ray`. Each job runs in a network namespace that has only the loopback interface."""

import contextlib
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support.helpers import build_cli_command, build_cli_environment, write_file
from support.jobs import hash_outputs, wait_for_lines, write_moving_circle
from support.media import write_scene_video

import yolocs

ISOLATION_PREFIX = ["unshare", "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
FLAGS = ["--source", "in", "--conf", "0.2", "--save-jsonl", "--save-csv", "--save-txt", "--ray-workers", "2"]
SETTINGS = dict(source="in", conf=0.2, save_jsonl=True, save_csv=True, save_txt=True, save_parquet=True, nosave=True)
LOOPBACK_ADDRESSES = {"0100007F", "00000000000000000000000001000000", "0000000000000000FFFF00000100007F"}
"""127.0.0.1, ::1 and ::ffff:127.0.0.1, as /proc lists them."""
pytestmark = pytest.mark.timeout(600)


@pytest.fixture
def start_isolated(tmp_path):
    """A function that starts a command without a network, and with a home directory of its own for Ray's token."""
    if not shutil.which("unshare") or subprocess.run([*ISOLATION_PREFIX, "true"], capture_output=True).returncode:
        pytest.skip("Ray runs only under `unshare -n`, which is unavailable here")
    environment, processes = build_cli_environment() | {"HOME": str(tmp_path)}, []

    def start_process(command, **options):
        processes.append(subprocess.Popen([*ISOLATION_PREFIX, *map(str, command)], env=environment, **options))
        return processes[-1]

    yield start_process
    for process in processes:
        process.terminate()
        process.wait()


def list_local_addresses(process_id):
    """Return the local address of each TCP socket in the network namespace of `process_id`."""
    tables = (path.read_text() for path in Path(f"/proc/{process_id}/net").glob("tcp*"))
    return {line.split()[1].partition(":")[0] for table in tables for line in table.splitlines()[1:]}


def test_a_job_survives_a_killed_worker_and_a_killed_driver(trained_run, start_isolated):
    write_moving_circle("in", 1000), write_scene_video("in/20_clip.mp4"), write_file("in/30_bad.jpg", "text")
    with pytest.raises(yolocs.YolocsError, match="1 of 1,002 inputs"):
        yolocs.detect(weights=trained_run.best, **SETTINGS, region=(110, 0, 170, 256), name="unbroken")
    flags = ["--weights", trained_run.best, *FLAGS, "--region", 110, 0, 170, 256, "--name", "job", "--resume", "--ray"]
    command, records_path = build_cli_command("detect", *flags), Path("runs/detect/job/predictions.jsonl")

    process = start_isolated(command, stdout=subprocess.DEVNULL)
    wait_for_lines(records_path, 100, process)
    children = psutil.Process(process.pid).children(recursive=True)
    assert set() < list_local_addresses(process.pid) <= LOOPBACK_ADDRESSES
    assert not any("dashboard.py" in " ".join(child.cmdline()) for child in children)
    # Ray's agents exit only after trying for a minute to report to the dead cluster.
    agents = [child for child in children if "agent" in child.name().lower()]
    process.kill()
    _, survivors = psutil.wait_procs([child for child in children if child not in agents], timeout=120)
    assert [child for child in survivors if child.status() != psutil.STATUS_ZOMBIE] == []
    for agent in agents:
        with contextlib.suppress(psutil.NoSuchProcess):
            agent.kill()

    line_count = records_path.read_bytes().count(b"\n")
    process = start_isolated(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    wait_for_lines(records_path, line_count + 1, process)
    children = psutil.Process(process.pid).children(recursive=True)
    workers = [child for child in children if "MapWorker" in " ".join(child.cmdline())]
    assert len(workers) == 2
    workers[0].kill()
    assert records_path.read_bytes().count(b"\n") < 700
    assert "1 of 1,002 inputs could not be read" in process.communicate()[1]
    assert hash_outputs("runs/detect/job") == hash_outputs("runs/detect/unbroken")


def test_a_running_cluster_is_used_through_its_address(trained_run, start_isolated):
    program = f"""if True:
        import os, subprocess, sys
        from yolocs.inference.jobs import ray_data

        ray = ray_data.import_extra("ray")
        ray_data._start_local_ray(ray, 2)
        client = "import yolocs.cli, yolocs.inference.jobs.ray_data as r; r.TASKS_PER_DATASET = 12; yolocs.cli.main()"
        command = [sys.executable, "-c", client, "detect", "--ray", ray.get_runtime_context().gcs_address]
        environment = os.environ | {{ray_data._CLUSTER_VARIABLE: "0"}}  # keeps the client on loopback too
        subprocess.run([*command, "--weights", sys.argv[1], *{FLAGS}], env=environment, check=True)
        assert ray.cluster_resources()["CPU"] == 2
    """
    write_moving_circle("in", 20)
    assert start_isolated([sys.executable, "-c", program, trained_run.best], stdout=subprocess.DEVNULL).wait() == 0
    assert hash_outputs("runs/detect/exp") == hash_outputs(yolocs.detect(weights=trained_run.best, **SETTINGS))
