"""The hyperparameter search: its space, the inputs that all trials share, and its stored state."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from yolocs.config.command_settings import TrainConfig
from yolocs.config.hyp import HypOverrides
from yolocs.data.discovery.locate import locate_training_dataset
from yolocs.data.splits import read_splits
from yolocs.io.pretrained import find_release
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.extras import import_extra
from yolocs.runtime.files import compute_sha256
from yolocs.runtime.log import log
from yolocs.runtime.yaml_files import read_yaml
from yolocs.training.tasks.detection import TrainingTask, compute_dataset_digest

SEARCH_FACTORS = dict(lr0=4, muon_lr=4, weight_decay=4, muon_decay=4, box=2.5, obj=2.5, cls=2.5, cover=2.5)
"""The maximum factor by which each default is multiplied or divided. A key whose default is 0 is not searched."""
SEARCH_BOUNDS = dict(scale=(0.1, 0.9), translate=(0, 0.3), hsv_s=(0, 0.9), hsv_v=(0, 0.7), no_mosaic_share=(0, 0.6))
"""The linear search range of each hyperparameter, which is widened to include its default."""
RANDOM_TRIALS, UNPRUNED_TRIALS = 5, 3
"""The number of trials before the TPE sampler starts, and of complete trials before pruning starts."""


class SearchRange(NamedTuple):
    """The bounds of one hyperparameter, and whether it is sampled on a logarithmic scale."""

    low: float
    high: float
    log: bool


def build_search_space(defaults: dict[str, float], fixed_keys: Collection[str]) -> dict[str, SearchRange]:
    """Return a range around the value in `defaults` for each searchable hyperparameter outside `fixed_keys`."""
    factors = {key: factor for key, factor in SEARCH_FACTORS.items() if defaults[key]}
    space = {key: SearchRange(defaults[key] / factor, defaults[key] * factor, True) for key, factor in factors.items()}
    for key, (low, high) in SEARCH_BOUNDS.items():
        space[key] = SearchRange(min(low, defaults[key]), max(high, defaults[key]), False)
    return {key: bounds for key, bounds in space.items() if key not in fixed_keys}


@dataclass(frozen=True)
class SearchInputs:
    """Digests of a search's inputs. They depend on contents and not on paths, so a dataset or a teacher may move."""

    fixed: dict[str, str]
    """The digest of each input that must not change, keyed by its description. The keys are stored in search.json."""
    train_digest: str

    @classmethod
    def from_settings(cls, config: TrainConfig, data: Any) -> Self:
        """Hash the inputs of the user's `config`. `data` is the dataset as a trial resolved it, as in opt.yaml."""
        values: dict[str, Any] = {"the values of --hyp": HypOverrides.from_arguments(config.hyp).values}
        if config.cfg and Path(config.cfg).is_file():
            values["the contents of --cfg"] = read_yaml(Path(config.cfg))
        for flag, path in (("--weights", config.weights), ("--teacher", config.teacher)):
            if not path or Path(path).is_file():
                values[f"the contents of {flag}"] = path and compute_sha256(path)
            elif release := find_release(path):
                values[f"the contents of {flag}"] = release.digests[path]
        reference = TrainConfig.from_dict({"data": data}).data
        if config.recipe not in (None, *TrainingTask.recipes):  # The other recipes learn from unlabeled images.
            values["the images to distill on"] = reference
            train_digest = ""
        else:
            train, val = read_splits(locate_training_dataset(reference), ["train", "val"]).values()
            values["the dataset's classes or size"] = [train.names, len(train)]
            values["the validation images or labels"] = compute_dataset_digest(val)
            train_digest = compute_dataset_digest(train)
        return cls({name: _hash_value(value) for name, value in values.items()}, train_digest)

    def check_unchanged(self, original: "SearchInputs") -> None:
        """Raise if a fixed input differs from `original`, and warn if the training data was edited.

        Unlike in `train --resume`, the validation set is fixed, since earlier trials cannot be scored again.
        """
        for name, digest in original.fixed.items():
            if self.fixed.get(name, digest) != digest:
                raise YolocsError(
                    f"{name} changed since the search began, so its trials could not be compared; start a new search"
                )
        if self.train_digest != original.train_digest:
            log.warning("the training images or labels were edited since the search began; it uses the new ones")


def _hash_value(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Trial:
    """The result of one training run of a search."""

    hyp: dict[str, float]
    """The value of each searched hyperparameter."""
    outcome: Literal["complete", "pruned", "diverged"]
    fitness: float
    curve: list[tuple[int, float]]
    """The index and fitness of each validated epoch."""


@dataclass
class SearchState:
    """The contents of search.json. The field names are stored keys."""

    settings: dict[str, Any]
    """The settings as the user gave them."""
    defaults: dict[str, Any] = field(default_factory=dict)
    """The first trial's recipe and hyperparameters."""
    space: dict[str, SearchRange] = field(default_factory=dict)
    trials: list[Trial] = field(default_factory=list)
    inputs: SearchInputs | None = None
    """None until the first trial starts, and in the records of version 0.1."""

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Parse the result of `to_json`."""
        content = json.loads(text)
        space = {key: SearchRange(*bounds) for key, bounds in content["space"].items()}
        trials = [Trial(**trial) for trial in content["trials"]]
        inputs = SearchInputs(**content["inputs"]) if content.get("inputs") else None
        return cls(content["settings"], content["defaults"], space, trials, inputs)

    def to_json(self) -> str:
        """Return the text of search.json."""
        return json.dumps(asdict(self), indent=1) + "\n"

    @property
    def best_index(self) -> int:
        """The index of the complete trial with the highest fitness."""
        complete_indices = (index for index, trial in enumerate(self.trials) if trial.outcome == "complete")
        return max(complete_indices, key=lambda index: self.trials[index].fitness)

    def suggest_trial(self) -> Any:
        """Rebuild the Optuna study from `trials`, and return its next `optuna.Trial`."""
        optuna = import_extra("optuna")
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        seed = (1000 * self.settings["seed"] + len(self.trials)) % 2**32
        study = optuna.create_study(
            direction="maximize",
            sampler=optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed),
            pruner=optuna.pruners.MedianPruner(UNPRUNED_TRIALS),
        )
        space = {
            key: optuna.distributions.FloatDistribution(*bounds[:2], log=bounds.log)
            for key, bounds in self.space.items()
        }
        states = optuna.trial.TrialState
        for trial in self.trials:
            state = states.COMPLETE if trial.outcome == "complete" else states.PRUNED
            record = dict(params=trial.hyp, distributions=space, intermediate_values=dict(trial.curve))
            study.add_trial(optuna.trial.create_trial(state=state, value=trial.fitness, **record))
        return study.ask(space)
