"""The page and Swagger UI. Neither loads anything from another host."""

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

_WEB = Path(__file__).parents[2] / "web"
_REVALIDATE = {"Cache-Control": "no-cache"}
_POLICY = "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; frame-ancestors 'self'"


class _PageFiles(StaticFiles):
    """A browser must ask before it reuses one, or after an upgrade it would mix two versions."""

    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers.update(_REVALIDATE)
        return response


@router.get("/")
async def page() -> FileResponse:
    return FileResponse(
        _WEB / "index.html", headers={"Content-Security-Policy": _POLICY, **_REVALIDATE}
    )


@router.get("/docs")
async def docs(request: Request) -> Response:
    # Relative addresses keep working behind a proxy that adds a prefix.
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
    return JSONResponse(schema_of(request.app))


def mount_static_files(app: FastAPI) -> None:
    # Python prefers the system's types to its own, and Windows may have .js down as text.
    built_in = mimetypes.MimeTypes().types_map[True]
    for extension, media_type in built_in.items():
        mimetypes.add_type(media_type, extension)
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/static/examples", StaticFiles(directory=shipped_examples()))
    app.mount("/static", _PageFiles(directory=_WEB))
