"""The log as JSON lines."""

import json
import logging
import sys
from datetime import UTC, datetime

from regionseek_core.rpc import call
from regionseek_services.settings import Settings


class _JsonLines(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "service": self._service,
            "message": record.getMessage(),
            "request_id": call.current().request_id or None,
            "exception": self.formatException(record.exc_info) if record.exc_info else None,
        } | getattr(record, "fields", {})
        return json.dumps({name: value for name, value in line.items() if value is not None})


def log_as_json(service: str, settings: Settings) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_JsonLines(service))
    logging.basicConfig(
        level=max(logging.WARNING, logging.getLevelName(settings.log_level)), handlers=[handler], force=True
    )
    for package in ("regionseek", "regionseek_services", "regionseek_core"):
        logging.getLogger(package).setLevel(settings.log_level)
    logging.captureWarnings(True)
