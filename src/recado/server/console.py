"""The console's page and scripts. They hold no data: all that they show comes from the API."""

import gzip
import json
from collections.abc import Callable
from functools import cache, partial
from hashlib import sha256
from pathlib import Path

from fastapi import FastAPI, Request, Response
from starlette.routing import Route

from recado import lang

STATIC = Path(__file__).with_name("static")
LANGUAGES = Path(lang.__file__).parent
# Named here, since `mimetypes` asks the Windows registry, which may call a script plain text.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
}
_HEADERS = {
    # No page may frame the console, or it could put its own picture over an Approve button.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-cache",
    "Referrer-Policy": "same-origin",
    "Vary": "Accept-Encoding",
    "X-Content-Type-Options": "nosniff",
}


def add_console(app: FastAPI) -> None:
    """The page and its scripts, and under `/words` each language's console.json and their index."""
    add_files(app, STATIC)
    files = {path.parent.name: path for path in sorted(LANGUAGES.glob("*/console.json"))}
    readers = {code: path.read_bytes for code, path in files.items()}
    # Any page may read them, so that even one that the API refuses can say so in its language.
    public = {"Access-Control-Allow-Origin": "*"}
    app.router.routes.extend(
        _route(f"/words/{name}.json", read, "application/json", public)
        for name, read in (readers | {"index": partial(_index, files)}).items()
    )


def add_files(app: FastAPI, folder: Path) -> None:
    """Serve each file in `folder` under its name, and its index.html at `/`."""
    app.router.routes.extend(
        _route(f"/{path.name.removesuffix('index.html')}", path.read_bytes, _TYPES[path.suffix], {})
        for path in folder.iterdir()
        if path.suffix in _TYPES
    )


def _index(files: dict[str, Path]) -> bytes:
    names = {code: json.loads(path.read_bytes())["name"] for code, path in files.items()}
    return json.dumps(names).encode()


def _route(address: str, read: Callable[[], bytes], media_type: str, more: dict[str, str]) -> Route:
    @cache
    def load() -> tuple[bytes, bytes, str]:
        whole = read()
        return whole, gzip.compress(whole), sha256(whole).hexdigest()[:32]

    async def serve(request: Request) -> Response:
        whole, packed, tag = load()
        headers = _HEADERS | more | {"ETag": f'W/"{tag}"'}
        if tag in request.headers.get("if-none-match", ""):
            return Response(None, 304, headers)
        if "gzip" in request.headers.get("accept-encoding", ""):
            return Response(packed, 200, headers | {"Content-Encoding": "gzip"}, media_type)
        return Response(whole, 200, headers, media_type)

    return Route(address, serve, include_in_schema=False)
