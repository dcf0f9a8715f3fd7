"""The page and Swagger UI. Neither loads anything from another host."""

from pathlib import Path

from fastapi import APIRouter, FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles

from signsight.shipped import shipped_examples

router = APIRouter(include_in_schema=False)

_WEB = Path(__file__).parents[2] / "web"
_POLICY = "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; frame-ancestors 'self'"


@router.get("/")
async def page() -> FileResponse:
    return FileResponse(_WEB / "index.html", headers={"Content-Security-Policy": _POLICY})


@router.get("/docs")
async def docs() -> HTMLResponse:
    # Relative addresses keep working behind a proxy that adds a prefix.
    return get_swagger_ui_html(
        openapi_url="openapi.json",
        title="SignSight API",
        swagger_js_url="static/swagger/swagger-ui-bundle.js",
        swagger_css_url="static/swagger/swagger-ui.css",
        swagger_favicon_url="static/icon.svg",
        swagger_ui_parameters={"validatorUrl": None},
    )


def mount_static_files(app: FastAPI) -> None:
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/static/examples", StaticFiles(directory=shipped_examples()))
    app.mount("/static", StaticFiles(directory=_WEB))
