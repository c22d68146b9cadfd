"""The response types, and the parts of the OpenAPI document that FastAPI cannot derive from the routes."""

from typing import Any, Literal

from pydantic import BaseModel, Field


class Detection(BaseModel):
    """One detected object."""

    class_id: int
    class_name: str
    confidence: float
    xyxy: list[float] = Field(min_length=4, max_length=4, description="Left, top, right and bottom, in pixels")


class ImageRecord(BaseModel):
    """One record of `detect --save-jsonl`. Its size and coordinates are those of the upright image."""

    source: str = Field(description="The uploaded file's name, or `image`")
    width: int
    height: int
    detections: list[Detection] = Field(description="In order of decreasing confidence")


class ModelMetadata(BaseModel):
    """The served model, and the server's defaults and limits."""

    weights: str = Field(description="The model's file name")
    version: str = Field(description="The version of YOLOCS")
    device: str
    names: list[str] = Field(description="The class names, by class id")
    imgsz: list[int] = Field(description="The height and width within which an image is resized")
    conf: list[float] = Field(description="The default confidence thresholds, by class id")
    classes: list[int] | None = Field(description="The class ids that are returned by default; null for all")
    iou: float
    max_det: int
    tile: int = Field(description="The tile size in pixels, or 0")
    max_megabytes: float
    max_megapixels: float
    max_requests: int


class Health(BaseModel):
    """The model is loaded, and the server accepts requests."""

    status: Literal["ok"] = "ok"


class Error(BaseModel):
    """The cause of a failure."""

    detail: str


def _describe_list_parameter(name: str, description: str, example: list[str]) -> dict[str, Any]:
    schema = {"type": "array", "items": {"type": "string"}}
    return {"name": name, "in": "query", "description": description, "schema": schema, "example": example}


_FILE_SCHEMA = {"type": "string", "format": "binary"}
_FORM_SCHEMA = {"type": "object", "properties": {"file": _FILE_SCHEMA}, "required": ["file"]}
DETECT_OPERATION = {
    "parameters": [
        _describe_list_parameter("conf", "Confidence thresholds: a number, and any CLASS=NUMBER", ["0.3", "0=0.5"]),
        _describe_list_parameter("classes", "The classes to return, by name or id", ["0"]),
    ],
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": {"schema": _FORM_SCHEMA},
            "application/octet-stream": {"schema": _FILE_SCHEMA},
        },
    },
}
DETECT_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": Error, "description": description}
    for status, description in {
        400: "An invalid query parameter, form or image",
        401: "The API key is missing or wrong",
        403: "A foreign Host or Origin header, on a server with no API key",
        408: "The body arrived too slowly",
        413: "Too many bytes or pixels",
        415: "The body is text or is compressed",
        503: "Too many requests are in progress",
    }.items()
}
