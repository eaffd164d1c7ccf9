"""The model's options, in the form that the core takes. The core checks them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypedDict

from driftgp._errors import InputError

Scheme: TypeAlias = Literal["kolmogorov", "euler", "ito15"]
Method: TypeAlias = Literal["kf", "ukf", "ckf", "iplf", "ipls"]
Diffusion: TypeAlias = float | Literal["constant", "function"]
Outliers: TypeAlias = Literal["drop", "keep"]


@dataclass(frozen=True)
class Matern:
    """A Matérn prior. `nu` is 0.5, 1.5, 2.5 or 3.5; a value that is None is learned."""

    nu: float = 2.5
    lengthscale: float | None = None
    sigma: float | None = None


class ModelOptions(TypedDict, total=False):
    """The arguments of `fit` that choose the model."""

    scheme: Scheme
    method: Method | None
    kernel: Matern | None
    diffusion: Diffusion
    diffusion_kernel: Matern | None
    measurement_noise: float | None
    outliers: Outliers
    exposure: float | None


def model_options(
    scheme: Scheme = "kolmogorov",
    method: Method | None = None,
    kernel: Matern | None = None,
    diffusion: Diffusion = "function",
    diffusion_kernel: Matern | None = None,
    measurement_noise: float | None = None,
    outliers: Outliers = "drop",
    exposure: float | None = None,
) -> dict[str, Any]:
    return {
        "scheme": scheme,
        "method": method,
        "kernel": _kernel_fields(kernel, "kernel"),
        "diffusion": diffusion,
        "diffusion_kernel": _kernel_fields(diffusion_kernel, "diffusion_kernel"),
        "measurement_noise": measurement_noise,
        "outliers": outliers,
        "exposure": exposure,
    }


def sampling_options(
    lag: int | None, missing: float | None, period: float | None
) -> dict[str, Any]:
    return {"lag": lag, "missing": missing, "period": period}


def _kernel_fields(kernel: Matern | None, name: str) -> dict[str, Any] | None:
    if kernel is None:
        return None
    if not isinstance(kernel, Matern):
        raise InputError(f"{name} must be a driftgp.Matern or None, not {kernel!r}")
    return vars(kernel)
