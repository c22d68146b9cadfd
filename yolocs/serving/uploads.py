"""Reads the image of a request, from the raw body or from a multipart form, within the size and time limits."""

import asyncio
import sys
from collections.abc import AsyncGenerator
from contextlib import aclosing

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from yolocs.config.serve_settings import ServeConfig
from yolocs.serving.service import Upload

DEFAULT_NAME = "image"
"""The `source` of an upload that has no file name."""
MAX_FORM_FIELDS = 16
_TEXT_PREFIXES = (b"{", b'"', b"http:", b"https:", b"file:", b"data:", b"url=", b"/", b"./")


class _MemoryParser(MultiPartParser):
    """Keeps files in memory, since the body's size is already limited."""

    spool_max_size = sys.maxsize


async def read_upload(request: Request, config: ServeConfig) -> Upload:
    """Return the one file in `request`, or raise `HTTPException` with a 4xx status."""
    if (encoding := request.headers.get("content-encoding", "identity")).lower() != "identity":
        raise HTTPException(415, f"Content-Encoding {encoding} is not supported; send the image file unchanged")
    is_form = request.headers.get("content-type", "").lower().startswith("multipart/form-data")
    try:
        async with asyncio.timeout(config.upload_timeout), aclosing(_stream_body(request, config)) as chunks:
            if is_form:
                upload = await _read_form(request, chunks)
            else:
                upload = Upload(DEFAULT_NAME, b"".join([chunk async for chunk in chunks]))
    except TimeoutError:
        message = f"the request body did not arrive within {config.upload_timeout:g} seconds"
        raise HTTPException(408, message, {"Connection": "close"}) from None
    except ClientDisconnect:
        raise HTTPException(400, "the client disconnected during the upload") from None
    if not upload.data:
        raise HTTPException(400, f"{upload.name}: it is empty; send an image file as the body or in a multipart form")
    if upload.data.startswith(_TEXT_PREFIXES):
        raise HTTPException(415, f"{upload.name}: send the image file's bytes, not JSON, base64, a URL or a path")
    return upload


async def _stream_body(request: Request, config: ServeConfig) -> AsyncGenerator[bytes, None]:
    """Yield the body's chunks. Raise 413 before the first if Content-Length is too large, or else at the limit."""
    max_bytes, byte_count = config.max_megabytes * 10**6, 0
    if int(request.headers.get("content-length", 0)) <= max_bytes:
        async for chunk in request.stream():
            if (byte_count := byte_count + len(chunk)) > max_bytes:
                break
            yield chunk
        else:
            return
    raise HTTPException(413, f"the request body is over the limit of {config.max_megabytes:g} MB")


async def _read_form(request: Request, chunks: AsyncGenerator[bytes, None]) -> Upload:
    """Return the form's file, under any field name. A text field is an error, so that no setting is ignored."""
    try:
        form = await _MemoryParser(request.headers, chunks, max_files=1, max_fields=MAX_FORM_FIELDS).parse()
    except MultiPartException as error:
        raise HTTPException(400, f"the multipart form must hold one image file: {error.message}") from None
    try:
        upload = None
        for name, value in form.multi_items():
            if not isinstance(value, UploadFile):
                hint = "pass it as a query parameter" if name in ("conf", "classes") else "with curl, use -F file=@PATH"
                raise HTTPException(400, f"the form field '{name}' is text, not a file; {hint}")
            upload = Upload(value.filename or DEFAULT_NAME, await value.read())
        if upload is None:
            raise HTTPException(400, "the multipart form has no file")
        return upload
    finally:
        await form.close()
