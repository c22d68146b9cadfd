"""`detect --resume` and `--save-parquet`."""

import csv
import itertools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet
import pytest
from support.helpers import build_cli_command, build_cli_environment, run_loopback_server, write_file
from support.jobs import hash_outputs, wait_for_lines, write_moving_circle
from support.media import write_scene_image, write_scene_video

import yolocs
from yolocs import Detector, YolocsError
from yolocs.inference import sinks
from yolocs.inference.jobs import job, parquet
from yolocs.runtime.staging import hold_lock

RUN = Path("runs/detect/exp")


@pytest.fixture
def detect(trained_run, monkeypatch):
    """A function that runs a job on the directory `in`, with a checkpoint after every input."""
    monkeypatch.setattr(job, "MIN_CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(job, "MAX_CHECKPOINT_SECONDS", 0)
    write_moving_circle("in", 9)
    defaults = dict(weights=trained_run.best, source="in", conf=0.2, save_jsonl=True, save_csv=True)
    return lambda **settings: yolocs.detect(**defaults | settings)


@pytest.fixture
def interrupt_job(detect, monkeypatch):
    """A function that runs a job, and presses Ctrl-C after `frame_count` frames."""
    detect_frames = Detector.detect_frames

    def run_until_interrupt(frame_count, **settings):
        def detect_then_interrupt(*arguments, **keywords):
            yield from itertools.islice(detect_frames(*arguments, **keywords), frame_count)
            raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(Detector, "detect_frames", detect_then_interrupt)
            with pytest.raises(KeyboardInterrupt):
                detect(**settings)

    return run_until_interrupt


def read_jsonl(run_directory):
    return [json.loads(line) for line in (run_directory / "predictions.jsonl").read_text().splitlines()]


def test_every_output_is_reproduced_from_the_state_at_any_moment(detect, monkeypatch):
    """A copy of the run directory, taken between two file operations, is what `kill -9` would leave."""
    write_scene_video("in/3_clip.mp4", 3), write_file("in/1_bad.jpg", "text"), write_file("in/=bad.mp4", "text")
    call_indices, replace_file, snapshots = itertools.count(), os.replace, []

    def copy_then_replace(source, target):
        if next(call_indices) % 11 == 0 and (RUN / ".yolocs-job.json").exists():
            snapshots.append(shutil.copytree(RUN, f"snapshot{len(snapshots)}"))
        replace_file(source, target)

    settings = dict(save_txt=True, save_crop=True, save_parquet=True, save_dataset="coco")
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", copy_then_replace)
        with pytest.raises(YolocsError, match="2 of 12 inputs"):
            detect(**settings, line=[(90, 0, 90, 256), (190, 0, 190, 256)], region=(110, 0, 170, 256))
    expected = hash_outputs(RUN)
    assert {"3_clip.mp4", "dataset/images/train/3_clip_2.jpg", "labels/8.txt", "regions.csv"} < expected.keys()
    assert "the images,7,6.000,exit,region 1" in (RUN / "events.csv").read_text()
    failures = list(csv.reader((RUN / "failures.csv").read_text("utf-8-sig").splitlines()))
    assert [row[0] for row in failures] == ["Source", "in/1_bad.jpg", "in/=bad.mp4"]
    assert len(snapshots) > 5
    for snapshot in snapshots:
        with pytest.raises(YolocsError, match="2 of 12 inputs"):
            yolocs.detect(resume=snapshot)
        assert hash_outputs(snapshot) == expected


def test_a_killed_process_is_continued_by_the_same_command(trained_run):
    write_moving_circle("in", 100)
    settings = dict(weights=trained_run.best, source="in", conf=0.2, save_jsonl=True, save_txt=True, track=True)
    expected = hash_outputs(yolocs.detect(**settings, name="unbroken"))
    flags = ["--weights", trained_run.best, "--source", "in", "--conf", 0.2, "--save-jsonl", "--save-txt", "--track"]
    command = build_cli_command("detect", *flags, "--name", "job", "--resume")
    options = dict(env=build_cli_environment(), stdout=subprocess.DEVNULL)
    with subprocess.Popen(command, **options) as process:
        wait_for_lines("runs/detect/job/predictions.jsonl", 20, process)
        process.kill()
    assert hash_outputs("runs/detect/job") != expected
    subprocess.run(command, **options, check=True, timeout=200)
    assert hash_outputs("runs/detect/job") == expected


def test_resume_after_ctrl_c_continues_from_the_checkpoint(detect, interrupt_job, capsys, monkeypatch):
    settings = dict(save_parquet=True, save_dataset="yolo", line=(90, 0, 90, 256))
    expected = hash_outputs(detect(**settings, name="unbroken"))
    interrupt_job(5, **settings)
    assert pyarrow.parquet.read_table(RUN / "predictions.parquet").num_rows == 5
    capsys.readouterr()
    run_directory = RUN.absolute()
    Path("elsewhere").mkdir(), monkeypatch.chdir("elsewhere")
    assert yolocs.detect(resume=True, project=run_directory.parent, batch_size=1) == run_directory
    output = capsys.readouterr().out
    assert ("in/3.jpg" in output, "in/4.jpg" in output, "in 9 images" in output) == (False, True, True)
    assert hash_outputs(run_directory) == expected


def test_no_checkpoint_includes_an_input_whose_write_failed(detect, monkeypatch):
    def save_unless_full(directory, name, image):
        if name == "3.jpg":
            raise OSError("the disk is full")
        save_image(directory, name, image)

    expected, save_image = hash_outputs(detect(name="unbroken")), sinks.save_image
    with monkeypatch.context() as patch:
        patch.setattr(sinks, "save_image", save_unless_full)
        with pytest.raises(OSError, match="full"):
            detect()
    assert hash_outputs(detect(resume=True)) == expected


def test_added_inputs_are_reported_and_deleted_ones_keep_the_order(detect, interrupt_job, capsys):
    interrupt_job(5)
    write_scene_image("in/6.png"), os.remove("in/0.jpg"), os.remove("in/7.jpg")
    with pytest.raises(YolocsError, match="1 of 9 inputs"):
        detect(resume=True)
    assert "omits 1 input that the source did not have when it started, such as in/6.png" in capsys.readouterr().err
    assert [record["source"] for record in read_jsonl(RUN)] == [f"in/{index}.jpg" for index in range(9) if index != 7]
    assert (RUN / "6.jpg").exists()


def test_resume_rejects_what_would_mix_two_jobs_or_lose_an_edit(detect, interrupt_job, trained_run):
    weights = Path(shutil.copy(trained_run.best, "model.pt"))
    interrupt_job(5, weights=weights)
    before, table = hash_outputs(RUN), (RUN / "predictions.csv").read_bytes()
    for settings, message in [
        (dict(conf=0.3), "started with --conf-thres 0.2"),
        (dict(save_txt=True), "started without --save-txt"),
        (dict(weights=Path(__file__).parents[1] / "stored/version-1/weights/best.onnx"), "another model"),
        (dict(source="in/1.jpg", resume=RUN), "started with --source in"),
        (dict(resume="in"), "not the directory of a detect run"),
    ]:
        with pytest.raises(YolocsError, match=message):
            detect(**dict(resume=True) | settings)
    with hold_lock(RUN / job.LOCK_NAME, blocking=False), pytest.raises(YolocsError, match="another process"):
        detect(resume=True)
    for edited in (table.replace(b"0.jpg", b"a.jpg"), table.replace(b"4.jpg", b"a.jpg"), table + b"note"):
        write_file(RUN / "predictions.csv", edited)
        with pytest.raises(YolocsError, match=r"predictions\.csv was modified"):
            detect(resume=True)
        assert (RUN / "predictions.csv").read_bytes() == edited
    write_file(RUN / "predictions.csv", table)
    assert hash_outputs(RUN) == before


def test_resume_starts_a_job_that_has_no_run_and_does_not_repeat_a_complete_one(detect, capsys):
    with pytest.raises(YolocsError, match="found no run"):
        yolocs.detect(resume=True)
    (RUN / job.STATE_DIRECTORY).mkdir(parents=True)  # as if killed before the job was recorded
    assert detect(resume=True) == RUN
    before = hash_outputs(RUN)
    assert detect(resume=True, source="./in/") == RUN
    output = capsys.readouterr()
    assert ("is complete, with 9 inputs" in output.out, output.err, hash_outputs(RUN)) == (True, "", before)
    write_scene_image("in/new.png"), detect(resume=True)
    assert "the source has changed" in capsys.readouterr().err
    assert detect(resume=True, conf=0.3, nosave=True).name == "exp2"
    assert detect(resume=True, source="in/1.jpg").name == "exp3"


def test_a_second_process_can_share_a_directory(detect):
    RUN.mkdir(parents=True)
    with hold_lock(RUN / job.LOCK_NAME, blocking=False):
        assert len(read_jsonl(detect(exist_ok=True))) == 9
    assert [path.name for path in RUN.glob(".*")] == [".yolocs-written"]


def test_urls_are_resumed_without_storing_their_credentials(detect, interrupt_job):
    def respond(request):
        body = Path("in", request.path.rpartition("hunter")[2] + ".jpg").read_bytes()
        request.send_response(200), request.send_header("Content-Length", str(len(body))), request.end_headers()
        request.wfile.write(body)

    with run_loopback_server(respond) as address:
        write_file("urls.txt", "\n".join(f"http://{address}/a.jpg?key=hunter{index}" for index in range(4)))
        expected = hash_outputs(detect(source="urls.txt", name="unbroken"))
        interrupt_job(3, source="urls.txt")
        assert not any(b"hunter" in path.read_bytes() for path in RUN.rglob("*") if path.is_file())
        assert hash_outputs(yolocs.detect(resume=True)) == expected
        with pytest.raises(YolocsError, match="--resume needs files"):
            detect(source=f"http://{address}/live", resume=True)


def test_parquet_has_the_records_of_jsonl(detect, monkeypatch):
    monkeypatch.setattr(parquet, "ROW_GROUP_JSON_BYTES", 1000)
    write_scene_video("in/clip.mp4", 2), shutil.copy("in/0.jpg", os.fsdecode(b"in/caf\xe9.jpg"))
    expected = [{"frame": None, "seconds": None} | record for record in read_jsonl(detect(nosave=True))]
    expected[9]["source"] = r"in/caf\udce9.jpg"
    run_directory = detect(save_parquet=True, save_jsonl=False, save_csv=False, nosave=True)
    assert list(hash_outputs(run_directory)) == ["predictions.parquet"]
    assert pyarrow.parquet.read_table(run_directory / "predictions.parquet").to_pylist() == expected


def test_ray_rejects_flags_that_it_cannot_honor(detect):
    for settings, message in [
        (dict(ray=True, save_crop=True), "--save-crop cannot be combined with --ray"),
        (dict(ray=True, device="0,1"), "Ray assigns the devices"),
        (dict(ray_workers=2), "without --ray"),
    ]:
        with pytest.raises(YolocsError, match=message):
            detect(**settings)


def test_plain_detect_imports_no_slow_library(detect, trained_run):
    detect(source="in/0.jpg")  # converts the checkpoint
    program = "import sys, yolocs.cli; yolocs.cli.main('detect'); print(*sys.modules)"
    command = [sys.executable, "-c", program, "--weights", trained_run.best, "--source", "in"]
    output = subprocess.run(command, env=build_cli_environment(), capture_output=True, text=True, check=True).stdout
    modules = set(output.splitlines()[-1].split())
    assert "onnxruntime" in modules
    assert not modules & {"matplotlib", "torch", "filelock", "scipy", "av", "pyarrow", "ray", "sqlite3"}
