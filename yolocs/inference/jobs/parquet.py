"""Writes `predictions.parquet`, whose rows are the records of `predictions.jsonl`."""

import json
from pathlib import Path
from typing import Any

from yolocs.runtime.extras import import_extra
from yolocs.runtime.files import MEBIBYTE

ROW_GROUP_JSON_BYTES = MEBIBYTE
"""The amount of JSON that is held in memory, and that becomes one row group."""


def convert_to_parquet(jsonl_path: Path, parquet_path: Path, has_tracks: bool) -> None:
    """Convert the records in `jsonl_path`. A Parquet file cannot be continued, so a job writes it when it stops."""
    arrow, parquet = import_extra("pyarrow"), import_extra("pyarrow.parquet")
    schema = _build_schema(arrow, has_tracks)
    with open(jsonl_path, "rb") as file, parquet.ParquetWriter(parquet_path, schema, compression="zstd") as writer:
        while lines := file.readlines(ROW_GROUP_JSON_BYTES):
            records = [json.loads(line) for line in lines]
            for record in records:  # a file name may not be valid Unicode
                record["source"] = record["source"].encode(errors="backslashreplace").decode()
            writer.write_table(arrow.Table.from_pylist(records, schema))


def _build_schema(arrow: Any, has_tracks: bool) -> Any:
    integer, number, text = arrow.int64(), arrow.float64(), arrow.string()
    detection = {"class_id": integer, "class_name": text, "confidence": number, "xyxy": arrow.list_(number)}
    detection |= {"tracker_id": integer} if has_tracks else {}
    columns = {"source": text, "frame": integer, "seconds": number, "width": integer, "height": integer}
    return arrow.schema(columns | {"detections": arrow.list_(arrow.struct(detection))})
