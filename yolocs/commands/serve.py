"""The `serve` command."""

from contextlib import closing, suppress

import yolocs
from yolocs.config.serve_settings import API_KEY_VARIABLE, ServeConfig
from yolocs.inference.predictor import describe_model
from yolocs.runtime.extras import import_extra
from yolocs.runtime.log import log
from yolocs.serving.access import bind_socket, read_api_key


def serve(config: ServeConfig) -> None:
    """Serve the model of `config` until SIGINT or SIGTERM. The address is validated before the model loads."""
    for module in ("fastapi", "uvicorn", "prometheus_client", "python_multipart"):
        import_extra(module)
    from yolocs.serving.app import create_app
    from yolocs.serving.server import HttpServer
    from yolocs.serving.service import DetectionService

    api_key = read_api_key()
    with bind_socket(config.host, config.port, bool(api_key)) as listener, closing(DetectionService(config)) as service:
        detector, predictor = service.detector, service.default_predictor
        log.info(describe_model(detector.weights, predictor.max_shape, predictor.nms, predictor.tiling))
        log.info(f"device:  {detector.backend.device_name}")
        log.info(f"access:  with the key in {API_KEY_VARIABLE}" if api_key else "access:  from this machine only")
        service.warm_up()
        server = HttpServer(create_app(service, api_key, yolocs.__version__))
        listener.listen()  # uvloop would ignore the error if another process has taken the port since `bind_socket`
        with suppress(KeyboardInterrupt):  # uvicorn raises the signal again, after a graceful shutdown
            server.run([listener])
