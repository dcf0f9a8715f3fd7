"""Every setting of the service. Each is also a variable, SIGNSIGHT_<NAME>."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from signsight.errors import ModelError, SignSightError, TooLargeError
from signsight.model.folder import ModelFolder
from signsight.picture import PixelLimits
from signsight.runtime.cores import usable_cores
from signsight.runtime.session import Provider
from signsight.runtime.shipped import SHIPPED, shipped_model

MIB = 2**20

# Each process holds its own CUDA context in the GPU's memory. With two, one decodes while the
# other's networks run.
_WORKERS_ON_ONE_GPU = 2


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SIGNSIGHT_", env_ignore_empty=True, protected_namespaces=()
    )

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    workers: PositiveInt = Field(default_factory=usable_cores)
    model: str | None = None
    model_dir: Annotated[list[Path], NoDecode] = []
    provider: Provider = "auto"

    api_key: SecretStr | None = None
    cors_origins: str = ""  # Separated by commas.
    metrics_port: int | None = Field(default=None, ge=1, le=65535)
    log_level: Literal["info", "warning", "error"] = "info"

    max_upload_bytes: PositiveInt = 32 * MIB
    max_batch_bytes: PositiveInt = 128 * MIB
    max_batch_files: PositiveInt = 256
    max_pixels: PositiveInt = PixelLimits.max_pixels
    max_jpeg_pixels: PositiveInt = PixelLimits.max_jpeg_pixels

    memory_budget_bytes: PositiveInt = 1150 * MIB
    max_queue: PositiveInt = 32
    stall_timeout: PositiveFloat = 15
    upload_timeout: PositiveFloat = 300
    idle_timeout: PositiveInt = 620  # Load balancers reuse a connection for up to ten minutes.
    shutdown_timeout: PositiveInt = 25

    @field_validator("model_dir", mode="before")
    @classmethod
    def _as_list(cls, given: str | Path | list[Path]) -> list[Any]:
        if isinstance(given, list):
            return given
        return [given] if Path(given).is_dir() else [*filter(None, str(given).split(os.pathsep))]

    @property
    def model_folders(self) -> list[Path]:
        return self.model_dir or [shipped_model(name) for name in SHIPPED]

    def default_folder(self, fallback: str = SHIPPED[0]) -> Path:
        """That of the model named in `model`, or the first one given, or the shipped `fallback`."""
        if self.model is None:
            return self.model_dir[0] if self.model_dir else shipped_model(fallback)
        by_name = {ModelFolder(folder).manifest.name: folder for folder in self.model_folders}
        if self.model not in by_name:
            raise ModelError(
                f"There is no model {self.model}. Choose from {', '.join(by_name)}, "
                "or name a folder with --model-dir."
            )
        return by_name[self.model]

    def workers_on(self, provider: str) -> int:
        """The number that was set, or else one for each core, as far as they fit one GPU."""
        if provider == "cuda" and "workers" not in self.model_fields_set:
            return min(self.workers, _WORKERS_ON_ONE_GPU)
        return self.workers

    @property
    def pixel_limits(self) -> PixelLimits:
        return PixelLimits(self.max_pixels, self.max_jpeg_pixels)


def load_settings(**options: Any) -> Settings:
    """The options that were given, then the variables, then the defaults."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        raise SignSightError(f"Bad {name} (SIGNSIGHT_{name.upper()}): {first['msg']}.") from error


def too_many_bytes(what: str, limit: int, setting: str) -> TooLargeError:
    size = f"{limit / MIB:.4g} MiB" if limit >= MIB else f"{limit} bytes"
    variable = f"SIGNSIGHT_{setting.upper()}"
    return TooLargeError(f"The {what} is over {size}. Send a smaller one or raise {variable}.")
