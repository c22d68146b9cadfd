"""The FastAPI application: its routes, and the mapping from errors to status codes."""

import asyncio
import time
from importlib import resources
from typing import Any

import prometheus_client
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from yolocs.io.images.codec import ImageTooLargeError
from yolocs.runtime.errors import YolocsError
from yolocs.serving import schema
from yolocs.serving.access import PUBLIC_PATHS
from yolocs.serving.middleware import AccessMiddleware
from yolocs.serving.service import DetectionService
from yolocs.serving.uploads import DEFAULT_NAME, read_upload

PAGE_FILES = {
    "/": ("page.html", "text/html"),
    "/page.js": ("page.js", "text/javascript"),
    "/page.css": ("page.css", "text/css"),
}


def create_app(service: DetectionService, api_key: str, version: str) -> ASGIApp:
    """Return the ASGI application for `service`. If `api_key` is not empty, requests must present it."""
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(title="YOLOCS", version=version, docs_url=None, redoc_url=None)
    config, metrics, metadata = service.config, service.metrics, _build_metadata(service, version)
    request_count = 0
    metrics.in_progress.set_function(lambda: request_count)

    @app.post("/detect", response_model=schema.ImageRecord, responses=schema.DETECT_ERRORS, operation_id="detect")
    async def detect_objects(request: Request) -> Response:
        """Detect objects in one image file, which is the request body or the only file of a multipart form."""
        nonlocal request_count
        start = time.perf_counter()
        predictor = service.build_predictor(request.query_params.multi_items())
        if request_count >= config.max_requests:
            message = f"the server is at its limit of {config.max_requests:,} requests in progress; try again later"
            raise HTTPException(503, message, {"Retry-After": "1"})
        request_count += 1
        try:
            record = await asyncio.wrap_future(service.submit_upload(await read_upload(request, config), predictor))
        finally:
            request_count -= 1
        metrics.duration.observe(time.perf_counter() - start)
        return Response(record, media_type="application/json")

    @app.head("/health", include_in_schema=False)
    @app.get("/health", operation_id="get_health")
    async def get_health() -> schema.Health:
        """Report that the server is ready. It answers during an overload too."""
        return schema.Health()

    @app.get("/model", operation_id="get_model")
    async def get_model() -> schema.ModelMetadata:
        """Return the class names, the default settings and the limits."""
        return metadata

    @app.get("/metrics", response_class=Response, operation_id="get_metrics")
    async def get_metrics() -> Response:
        """Return the metrics in Prometheus's text format."""
        text = prometheus_client.generate_latest(metrics.registry)
        return Response(text, media_type="text/plain; version=0.0.4; charset=utf-8")

    @app.get("/docs", include_in_schema=False)
    async def redirect_docs() -> Response:
        return RedirectResponse("./#api")

    @app.exception_handler(YolocsError)
    async def report_invalid_input(request: Request, error: YolocsError) -> Response:
        detail = str(error)
        if detail.startswith(f"{DEFAULT_NAME}:") and "urlencoded" in request.headers.get("content-type", ""):
            detail += ". With curl, use --data-binary, since -d corrupts a file"
        return JSONResponse({"detail": detail}, 413 if isinstance(error, ImageTooLargeError) else 400)

    @app.exception_handler(Exception)
    async def report_internal_error(_: Request, error: Exception) -> Response:
        """Starlette raises `error` again afterwards, so that uvicorn logs its traceback and closes the connection."""
        detail = "internal error; the server's log has the cause"
        return JSONResponse({"detail": detail}, 500, {"Connection": "close"})

    for path, (file_name, media_type) in PAGE_FILES.items():
        _add_static_route(app, path, resources.files(__package__).joinpath(file_name).read_bytes(), media_type)
    _complete_openapi(app.openapi(), bool(api_key))
    return AccessMiddleware(app, api_key, metrics, {route.path for route in app.routes if isinstance(route, Route)})


def _add_static_route(app: FastAPI, path: str, content: bytes, media_type: str) -> None:
    async def get_file(_: Request) -> Response:
        return Response(content, media_type=media_type)

    app.add_route(path, get_file, include_in_schema=False)


def _complete_openapi(document: dict[str, Any], has_api_key: bool) -> None:
    """Add what `/detect` and the middleware parse themselves to FastAPI's cached OpenAPI `document`."""
    document["paths"]["/detect"]["post"] |= schema.DETECT_OPERATION
    if has_api_key:
        document["components"]["securitySchemes"] = {"api_key": {"type": "http", "scheme": "bearer"}}
        for path in document["paths"].keys() - PUBLIC_PATHS:
            for operation in document["paths"][path].values():
                operation["security"] = [{"api_key": []}]


def _build_metadata(service: DetectionService, version: str) -> schema.ModelMetadata:
    config, detector, predictor = service.config, service.detector, service.default_predictor
    nms = predictor.nms
    return schema.ModelMetadata(
        weights=detector.weights.name,
        version=version,
        device=detector.backend.device_name,
        names=list(detector.names),
        imgsz=list(predictor.max_shape),
        conf=[max(value, nms.score_threshold) for value in nms.class_thresholds or [0.0] * len(detector.names)],
        classes=None if nms.classes is None else list(nms.classes),
        iou=nms.iou_threshold,
        max_det=nms.max_detections,
        tile=predictor.tiling.tile_size if predictor.tiling else 0,
        max_megabytes=config.max_megabytes,
        max_megapixels=config.max_megapixels,
        max_requests=config.max_requests,
    )
