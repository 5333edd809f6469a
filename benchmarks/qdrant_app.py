"""Qdrant's engine behind a small uvicorn app, which answers a search by a stored image with ids, scores and metadata.

python qdrant_app.py FOLDER PORT
"""

import json
import sys
from pathlib import Path

import orjson
import uvicorn
from qdrant_peer import QdrantIndex
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

LIMIT = 20


def main() -> None:
    folder, port = Path(sys.argv[1]), int(sys.argv[2])
    index, setting = QdrantIndex.loaded(folder / "shard"), json.loads((folder / "setting.json").read_text())["setting"]

    async def search(request) -> Response:
        points = index.like(orjson.loads(await request.body())["number"], LIMIT, **setting)
        hits = [{"id": point.id, "score": point.score, "metadata": point.payload} for point in points]
        return Response(orjson.dumps({"hits": hits}), media_type="application/json")

    async def ready(request) -> Response:
        return Response("ok")

    app = Starlette(routes=[Route("/search", search, methods=["POST"]), Route("/", ready)])
    uvicorn.run(app, host="127.0.0.1", port=port, access_log=False, log_level="warning")


if __name__ == "__main__":
    main()
