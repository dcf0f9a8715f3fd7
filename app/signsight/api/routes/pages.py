"""Serve the demo page, Swagger UI and the OpenAPI schema. No page loads from another host."""

import mimetypes
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

from signsight.api.openapi import schema_of
from signsight.runtime.shipped import shipped_examples

router = APIRouter(include_in_schema=False)

_WEB_FOLDER = Path(__file__).parents[2] / "web"
_REVALIDATE = {"Cache-Control": "no-cache"}
_CONTENT_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; frame-ancestors 'self'"
)


class _PageFiles(StaticFiles):
    """Static files that browsers must revalidate, so that an upgrade never mixes two versions."""

    def file_response(self, *arguments: Any, **options: Any) -> Response:
        """Return the file with the header `Cache-Control: no-cache`."""
        response = super().file_response(*arguments, **options)
        response.headers.update(_REVALIDATE)
        return response


@router.get("/")
async def page() -> FileResponse:
    """Serve the page on which a user tries photos and the live camera."""
    return FileResponse(
        _WEB_FOLDER / "index.html",
        headers={"Content-Security-Policy": _CONTENT_POLICY, **_REVALIDATE},
    )


@router.get("/docs")
async def docs(request: Request) -> Response:
    """Serve Swagger UI from local files."""
    # The URLs below are relative, so that they work behind a proxy that adds a path prefix. From
    # /docs/ they would resolve wrongly, hence the redirect.
    if request.scope["raw_path"].endswith(b"/"):
        return RedirectResponse("../docs")
    return get_swagger_ui_html(
        openapi_url="openapi.json",
        title="SignSight API",
        swagger_js_url="static/swagger/swagger-ui-bundle.js",
        swagger_css_url="static/swagger/swagger-ui.css",
        swagger_favicon_url="static/icon.svg",
        swagger_ui_parameters={"validatorUrl": None},
    )


@router.get("/openapi.json")
def openapi(request: Request) -> JSONResponse:
    """Serve the OpenAPI schema."""
    return JSONResponse(schema_of(request.app))


def mount_static_files(app: FastAPI) -> None:
    """Serve the page's files, the example pictures and Swagger UI's files under /static."""
    # Python's built-in MIME types replace the system's here, because Windows may list .js as plain
    # text, which browsers refuse to run.
    built_in = mimetypes.MimeTypes().types_map[True]
    for extension, media_type in built_in.items():
        mimetypes.add_type(media_type, extension)
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/static/examples", StaticFiles(directory=shipped_examples()))
    app.mount("/static", _PageFiles(directory=_WEB_FOLDER))
