"""Gives the classes of many label files one list of names, and each annotation its index in that list."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from yolocs.data.classes import MAX_CLASSES, find_class_indices, merge_class_names, validate_class_count
from yolocs.data.discovery.dataset_yaml import make_placeholder_names
from yolocs.data.formats.annotations import ImageLabels, LabelFile
from yolocs.data.issues import DatasetIssue, format_yaml_advice
from yolocs.data.spec import DatasetSpec
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path

ClassIndices = dict[str | int, int | None]


class ClassNumbering:
    """The merged class `names` of a set of label files, and the mapping from each file's labels to them.

    A label is a class name, or an index into the file's own names if it has any.
    """

    def __init__(self, all_labels: Sequence[ImageLabels], spec: DatasetSpec) -> None:
        self._file_labels: dict[LabelFile, set[str | int]] = defaultdict(set)
        for labels in all_labels:
            used = self._file_labels[labels.file]
            if not labels.file.category_ids:  # the COCO reader has already validated its labels
                used.update(annotation.label for annotation in labels.annotations)
        label_files = {label: file for file, used in self._file_labels.items() for label in used}
        self._name_files = {label: file for label, file in label_files.items() if isinstance(label, str)}
        # Keyed by identity, since thousands of files share one long tuple, which is slow to hash.
        name_lists = {id(file.names): file.names for file in self._file_labels}
        merged_names = self._merge_names([names for names in dict.fromkeys(name_lists.values()) if names], spec)
        self.names = validate_class_count(merged_names, format_path(spec.reference))
        tables = {names: self._build_index_table(names or self.names) for names in set(name_lists.values())}
        self._tables = {key: tables[names] for key, names in name_lists.items()}

    def get_class_indices(self, file: LabelFile) -> ClassIndices:
        """Return the mapping from the labels that `file` may use to indices into `names`."""
        return self._tables[id(file.names)]

    def describe_unknown_label(self, file: LabelFile, label: str | int) -> str:
        """Return the error message for a `label` of `file` that has no class index."""
        if isinstance(label, str):
            return f"the class '{label}' is not among the dataset's names"
        class_count = len(file.names or self.names)
        minimum, maximum = self._index_range
        hint = "; the ids look 1-based, and must start at 0" if minimum and maximum == class_count else ""
        return f"class {label} is not among 0 to {class_count - 1}{hint}"

    def find_spelling_issues(self) -> Iterator[DatasetIssue]:
        """Yield an issue for each class name that is read as another spelling in `names`."""
        for name, file in sorted(self._name_files.items()):
            if (index := self.get_class_indices(file).get(name)) is not None and self.names[index] != name:
                yield file.make_issue("spelling", 0, f"{name} is read as {self.names[index]}")

    @cached_property
    def _index_range(self) -> tuple[int, int]:
        indices = {label for used in self._file_labels.values() for label in used if isinstance(label, int)}
        return min(indices), max(indices)

    def _merge_names(self, name_lists: list[tuple[str, ...]], spec: DatasetSpec) -> tuple[str, ...]:
        """Return the names that files declare in `name_lists`, in order, followed by the other used names, sorted."""
        undeclared = {file: used for file, used in self._file_labels.items() if not file.names}
        declared = name_lists[0] if len(name_lists) == 1 else merge_class_names(name_lists)
        name_sets = {tuple(sorted(label for label in used if isinstance(label, str))) for used in undeclared.values()}
        names = (*declared, *sorted(merge_class_names([declared, *sorted(name_sets)])[len(set(declared)) :]))
        index_files = {label: file for file, used in undeclared.items() for label in used if isinstance(label, int)}
        if index_files and names:
            raise YolocsError(
                f"{format_path(index_files[min(index_files)].path)} has class indices while other label files have "
                f"class names, and no list maps the indices to names. {format_yaml_advice(names=list(names))}"
            )
        max_index = max((index for index in index_files if index < MAX_CLASSES), default=0)
        return names or spec.names or make_placeholder_names(max_index + 1)

    def _build_index_table(self, file_names: tuple[str, ...]) -> ClassIndices:
        """Map each index into `file_names`, and each used name that matches one of them, to an index into `names`."""
        targets = range(len(file_names)) if file_names == self.names else find_class_indices(file_names, self.names)
        table: ClassIndices = dict(enumerate(targets))
        matches = zip(self._name_files, find_class_indices(self._name_files, file_names), strict=True)
        return table | {name: targets[index] for name, index in matches if index is not None}
