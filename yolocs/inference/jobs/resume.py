"""`detect --resume`: finds the run to continue, and restores its settings and its list of inputs."""

import glob
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from yolocs.config.detect_settings import DetectConfig
from yolocs.inference.backends import resolve_weights_path
from yolocs.inference.jobs.job import INPUTS_JOURNAL, STATE_DIRECTORY, read_journal
from yolocs.inference.jobs.record import RECORD_NAME, JobRecord, compute_model_checksum, get_recorded_settings
from yolocs.io.sources import Input, is_url
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path
from yolocs.runtime.log import format_count, log
from yolocs.runtime.spilling import SpillingDict


def find_resumable_run(config: DetectConfig) -> tuple[Path, JobRecord] | None:
    """Return the directory and the record of the run that `config.resume` selects.

    None means that `config.source` has no such run, so that one command can both start a job and continue it.
    """
    if config.resume != "newest":
        directory = Path(config.resume).expanduser()
        if not (record := JobRecord.from_directory(directory)):
            raise YolocsError(f"--resume {config.resume}: that is not the directory of a detect run on files")
        _check_settings(config, directory, record)
        return directory, record
    for directory in _list_runs(config):
        record = JobRecord.from_directory(directory)
        if not record or (config.source and not _has_same_source(config, record)):
            continue
        if not (record.is_complete and config.source and _find_conflict(config, record)):
            _check_settings(config, directory, record)
            return directory, record
    if not config.source:
        raise YolocsError(f"--resume found no run in {config.project}; give the run's directory, or its --project")
    log.info(f"--resume found no run with these flags in {config.project}, so this is a new run")
    return None


def restore_config(config: DetectConfig, record: JobRecord) -> DetectConfig:
    """Return `config` with the recorded settings. Its paths are then relative to `get_base_directory(record)`."""
    settings = dict(record.settings)
    if config.weights:  # the same model may have been moved
        settings["weights"] = str(resolve_weights_path(config.weights).absolute())
    if is_url(settings["source"]) and "***" in settings["source"]:
        if not config.source:
            raise YolocsError(f"credentials are not stored, so --resume needs --source {settings['source']} in full")
        settings["source"] = config.source
    return DetectConfig.from_dict(vars(config) | settings)


def get_base_directory(record: JobRecord) -> str:
    """Return the job's working directory, or the current one if the job has been moved."""
    return record.working_directory if os.path.isdir(record.working_directory) else os.getcwd()


def iterate_remaining_inputs(run_directory: Path, record: JobRecord, current: Iterable[Input]) -> Iterator[Input]:
    """Yield the recorded inputs after the checkpoint. Warn of those in `current` that the job does not have.

    The recorded list keeps the order and the output names, even if files have been added or deleted. `current`, the
    present expansion of the source, supplies the URLs, which are recorded without their credentials.
    """
    journal_path, base_directory = run_directory / STATE_DIRECTORY / INPUTS_JOURNAL, get_base_directory(record)
    recorded_keys: SpillingDict[bool] = SpillingDict()
    for _, label, stem in read_journal(journal_path):
        recorded_keys[_make_input_key(label, stem)] = True
    urls: SpillingDict[str] = SpillingDict()
    added_count, first_added = 0, ""
    for source in current:
        if (key := _make_input_key(source.label, source.stem)) not in recorded_keys:
            added_count, first_added = added_count + 1, first_added or source.label
        elif is_url(source.location):
            urls[key] = source.location
    if added_count:
        added = format_count(added_count, "input")
        log.warning(f"this job omits {added} that the source did not have when it started, such as {first_added}")
    next_index = record.progress.next_index
    for index, (kind, label, stem) in itertools.islice(enumerate(read_journal(journal_path)), next_index, None):
        if not is_url(label):
            yield Input(kind, os.path.normpath(os.path.join(base_directory, label)), label, stem, index)
        elif url := urls.get(_make_input_key(label, stem)):
            yield Input(kind, url, label, stem, index)
        else:
            raise YolocsError(f"the source no longer lists {label} as it did; restore the list, or omit --resume")


def _make_input_key(label: str, stem: str) -> str:
    """Identify an input. The labels of URLs are redacted, so they may be equal."""
    return f"{label}\0{stem}" if is_url(label) else label


def _list_runs(config: DetectConfig) -> list[Path]:
    """Return the recorded runs in `config.project`, newest first. An explicit `--name` selects among them."""
    name = str(Path(config.project, config.name))
    if config.list_changed_flags("name") or config.exist_ok:
        pattern = re.escape(name) + ("" if config.exist_ok else r"\d*")
        directories = [Path(path) for path in glob.glob(glob.escape(name) + "*") if re.fullmatch(pattern, path)]
    else:
        directories = list(Path(config.project).glob("*"))
    recorded = [directory for directory in directories if os.path.isfile(directory / RECORD_NAME)]
    return sorted(recorded, key=lambda directory: (directory / RECORD_NAME).stat().st_mtime_ns, reverse=True)


def _has_same_source(config: DetectConfig, record: JobRecord) -> bool:
    source, recorded = get_recorded_settings(config)["source"], record.settings["source"]
    if is_url(source) or not recorded:
        return bool(source == recorded)
    recorded_path = os.path.join(get_base_directory(record), os.path.expanduser(recorded))
    return os.path.abspath(os.path.expanduser(source)) == os.path.abspath(recorded_path)


def _find_conflict(config: DetectConfig, record: JobRecord) -> str:
    """Describe the first flag in `config` that contradicts `record`, or return "". An omitted flag contradicts none."""
    for name, value in get_recorded_settings(config).items():
        if not config.list_changed_flags(name):
            continue
        if name == "weights":
            weights = resolve_weights_path(config.weights)
            if weights.exists() and compute_model_checksum(weights) != record.model_checksum:
                return f"with another model than {config.weights}"
        elif not _has_same_source(config, record) if name == "source" else value != record.settings.get(name):
            flag, recorded = config.format_name(name), record.settings.get(name)
            is_unset = recorded is False or recorded in (None, "", [])
            return f"without {flag}" if is_unset else f"with {flag} {_format_value(recorded)}"
    return ""


def _check_settings(config: DetectConfig, directory: Path, record: JobRecord) -> None:
    if conflict := _find_conflict(config, record):
        advice = "--resume cannot change that; omit it to start a new run"
        raise YolocsError(f"{format_path(directory)} was started {conflict}. {advice}")


def _format_value(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(_format_value, value))
    return f"{value:g}" if isinstance(value, float) else str(value)
