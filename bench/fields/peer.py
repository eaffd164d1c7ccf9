"""StochasticForceInference on the same paths, with polynomials in the standardised state."""

import time
import warnings
from collections.abc import Iterator

import numpy as np


def sfi_estimates(
    x: np.ndarray,
    dt: float,
    order: int,
    points: np.ndarray,
    degree: int,
    parametric: bool,
    noisy: bool,
) -> Iterator[tuple[str, np.ndarray, float]]:
    """For each of its presets: the name, the drift at the points, and the processor time."""
    import jax

    jax.config.update("jax_enable_x64", True)
    import SFI
    from SFI.bases import monomials_up_to

    d, centre, scale = x.shape[1], x.mean(0), x.std(0)
    data = SFI.TrajectoryCollection.from_arrays(X=(x - centre) / scale, dt=dt)
    engine = SFI.OverdampedLangevinInference if order == 1 else SFI.UnderdampedLangevinInference
    velocity = {"v": points[:, d:] / scale} if order == 2 else {}
    for preset in ["parametric"] if parametric else ["robust", "clean"]:
        start = time.process_time()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            basis = monomials_up_to(degree, dim=d, include_v=order == 2, rank="vector")
            inference = engine(data)
            inference.compute_diffusion_constant("noisy" if noisy else "WeakNoise")
            if parametric:
                inference.infer_force(basis, eiv=noisy)
            else:
                inference.infer_force_linear(basis, preset=preset)
            drift = np.asarray(
                inference.force_inferred((points[:, :d] - centre) / scale, **velocity)
            )
        yield preset, scale * drift, time.process_time() - start
