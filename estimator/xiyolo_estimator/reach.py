"""Whether a network lies outside what was measured."""

import numpy as np

from xiyolo_estimator.arrays import Floats
from xiyolo_estimator.features import KINDS
from xiyolo_estimator.posterior import totals_and_shares
from xiyolo_estimator.prior import OF_KIND, terms_of
from xiyolo_estimator.regressor import CostRegressor

_SIZE_MARGIN = 1.5
_SHARE_MARGIN = 0.15
_ADVICE = "Measure a model like it, and fit again."


def reach_warnings(
    regressor: CostRegressor, measured: Floats, features: Floats
) -> list[tuple[str, ...]]:
    """For each row of `features`, how its size or mix of ops is beyond the `measured` rows'."""

    def sizes_and_mixes(rows: Floats) -> tuple[Floats, Floats]:
        # The overhead is left out, as it would hide how small a network is.
        terms = terms_of(rows)
        terms[:, -1] = np.finfo(float).eps
        sizes, shares = totals_and_shares(terms, regressor.log_rates_)
        return sizes, (shares @ OF_KIND)[:, :-1]

    known_sizes, known_mixes = sizes_and_mixes(measured)
    most = known_mixes.max(axis=0)
    warnings: list[tuple[str, ...]] = []
    for size, mix in zip(*sizes_and_mixes(features), strict=True):
        reasons = [
            f"{KINDS[kind]} ops take {mix[kind]:.0%} of its energy, against at most "
            f"{most[kind]:.0%} in those measured"
            for kind in np.flatnonzero(mix > np.where(most > 0, most + _SHARE_MARGIN, 0.05))
        ]
        if (ratio := size / known_sizes.max()) > _SIZE_MARGIN:
            reasons.append(f"it does {ratio:,.1f} times the work of the largest")
        if (ratio := known_sizes.min() / size) > _SIZE_MARGIN:
            reasons.append(f"the smallest does {ratio:,.1f} times its work")
        outside = f"It lies outside the measured models: {'; '.join(reasons)}. {_ADVICE}"
        warnings.append((outside,) if reasons else ())
    return warnings
