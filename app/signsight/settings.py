"""Every setting of the service. Each is also a variable, SIGNSIGHT_<NAME>."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from signsight.cores import usable_cores
from signsight.errors import SignSightError, TooLargeError
from signsight.model.session import Provider
from signsight.picture.picture import PixelLimits
from signsight.shipped import shipped_model

MIB = 2**20


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SIGNSIGHT_", env_ignore_empty=True, protected_namespaces=()
    )

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    workers: PositiveInt = Field(default_factory=usable_cores)
    model_dir: Path = Field(default_factory=shipped_model)
    provider: Provider = "auto"

    api_key: SecretStr | None = None
    cors_origins: str = ""  # Separated by commas.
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
    shutdown_timeout: PositiveInt = 25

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
