"""The settings of the service, some of which the command line uses too.

Each comes from a command-line option, or else from the variable SIGNSIGHT_<NAME>, or else from its
default here. docs/reference/configuration.md describes them all.
"""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from signsight.errors import ModelError, SignSightError, TooLargeError
from signsight.model.folder import MANIFEST, open_model
from signsight.picture import PixelLimits
from signsight.runtime.cores import usable_cores
from signsight.runtime.session import Provider
from signsight.runtime.shipped import SHIPPED

MIB = 2**20  # The number of bytes in a mebibyte.

# The most worker processes that share a GPU by default. Each holds its own CUDA context in the
# GPU's memory, and two are enough for one to decode while the other runs its networks.
_MAX_DEFAULT_GPU_WORKERS = 2


class Settings(BaseSettings):
    """All settings. Sizes are in bytes and timeouts in seconds."""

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
    cors_origins: str = ""  # The allowed origins are separated by commas.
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
    # An idle connection must outlast the ten minutes for which load balancers may reuse it.
    idle_timeout: PositiveInt = 620
    shutdown_timeout: PositiveInt = 25

    capture_dir: Path | None = None
    capture_max_bytes: PositiveInt = 256 * MIB

    max_survey_bytes: PositiveInt = 512 * MIB
    max_survey_seconds: PositiveInt = 600
    max_survey_files: PositiveInt = 2000
    max_surveys: PositiveInt = 2
    max_waiting_surveys: int = Field(default=2, ge=0)
    survey_upload_timeout: PositiveFloat = 900
    survey_stall_timeout: PositiveFloat = 60

    @field_validator("model_dir", mode="before")
    @classmethod
    def _as_list(cls, given: str | Path | list[Path]) -> list[Any]:
        """Turn one folder, or several that are separated as in PATH, into a list."""
        if isinstance(given, list):
            return given
        return [given] if Path(given).is_dir() else [*filter(None, str(given).split(os.pathsep))]

    @property
    def model_sources(self) -> list[str | Path]:
        """The models to serve, as `signsight.load` takes them: `model_dir`, or the shipped ones.

        An entry of `model_dir` such as "world" means the shipped model of that name, unless a
        model folder exists at that path.
        """
        return [
            str(each) if str(each) in SHIPPED and not (each / MANIFEST).is_file() else each
            for each in self.model_dir
        ] or [*SHIPPED]

    @property
    def has_own_default(self) -> bool:
        """Whether the user chose the default model, by `model` or as the first in `model_dir`."""
        return bool(self.model or self.model_dir)

    def default_folder(self, fallback: str = SHIPPED[0]) -> str | Path:
        """Return the model that answers when a request names none, as `signsight.load` takes it.

        This is the model that the setting `model` names. Without that setting, it is the first
        in `model_dir`, or else the shipped model called `fallback`.

        Raises:
            ModelError: If the setting names none of `model_sources`.
        """
        if self.model is None:
            return self.model_sources[0] if self.model_dir else fallback
        by_name = {
            each if isinstance(each, str) else open_model(each).manifest.name: each
            for each in self.model_sources
        }
        if self.model not in by_name:
            addition = self.model if self.model in SHIPPED else "FOLDER"
            raise ModelError(
                f"There is no model {self.model}. Choose from {', '.join(by_name)}, "
                f"or add --model-dir {addition}."
            )
        return by_name[self.model]

    def workers_on(self, provider: str) -> int:
        """Return how many worker processes to start when the networks run on `provider`.

        A number that the user set always holds. The default of one for each core is capped on a
        GPU.
        """
        if provider == "cuda" and "workers" not in self.model_fields_set:
            return min(self.workers, _MAX_DEFAULT_GPU_WORKERS)
        return self.workers

    @property
    def pixel_limits(self) -> PixelLimits:
        """The limits on a picture's number of pixels, in the form that the decoder takes."""
        return PixelLimits(self.max_pixels, self.max_jpeg_pixels)


def load_settings(**options: Any) -> Settings:
    """Return the settings. Options that are not None override the environment variables.

    Raises:
        SignSightError: If a value is invalid. The message names its variable.
    """
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        raise SignSightError(f"Bad {name} (SIGNSIGHT_{name.upper()}): {first['msg']}.") from error


def too_many_bytes(what: str, limit: int, setting: str) -> TooLargeError:
    """Return the error that `what`, such as "picture", is over the `limit` bytes of a setting."""
    size = f"{limit / MIB:.4g} MiB" if limit >= MIB else f"{limit} bytes"
    variable = f"SIGNSIGHT_{setting.upper()}"
    return TooLargeError(f"The {what} is over {size}. Send a smaller one or raise {variable}.")
