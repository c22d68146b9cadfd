"""Ultralytics behind plain FastAPI endpoints. It runs in the peer's interpreter, on a socket that it inherits.

peer_server.py WEIGHTS IMGSZ DEVICE SOCKET_DESCRIPTOR
"""

import importlib
import socket
import sys

import cv2
import numpy as np
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool


def main(weights: str, imgsz: str, device: str, descriptor: str) -> None:
    model, app = importlib.import_module("ultralytics").YOLO(weights), FastAPI()

    def detect_image(data: bytes) -> Response:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
        rows = model(image, imgsz=int(imgsz), device=device, verbose=False)[0].boxes.data.tolist()
        return Response(str(rows), media_type="application/json")

    @app.post("/event-loop")
    async def detect_on_event_loop(request: Request) -> Response:
        return detect_image(await request.body())

    @app.post("/thread-pool")
    async def detect_in_thread_pool(request: Request) -> Response:
        return await run_in_threadpool(detect_image, await request.body())

    config = uvicorn.Config(app, access_log=False, log_level="warning")
    uvicorn.Server(config).run([socket.socket(fileno=int(descriptor))])


if __name__ == "__main__":
    main(*sys.argv[1:])
