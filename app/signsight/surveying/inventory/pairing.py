"""The thresholds that decide whether two surveys' records are of one physical sign.

The command pairs signs with them in `comparison.matching`. The review page receives the same
values, and matches a reviewer's decisions to signs by the same rule.
"""

from typing import NamedTuple


class PairingThresholds(NamedTuple):
    """The limits and costs for pairing a sign of one survey with a sign of another."""

    # The largest squared distance between two records of one sign, in units of their joint
    # uncertainty. About one true pair in 500 lies further apart.
    same_sign_gate: float = 6.25
    # The largest squared distance between a sign and another that replaces it, in units of their
    # joint uncertainty. It is tight, since only the place speaks for a replacement.
    replacement_gate: float = 4
    # This is added to a pair's squared normalized distance if the classes differ. Of two signs on
    # one pole, a new height limit is thus paired with the old height limit.
    other_class_cost: float = 0.5
    # The uncertainty of a place that has none, because a reviewer or a mapper chose it.
    default_uncertainty_metres: float = 5
    # Signs that are further apart than this are never paired, however uncertain their places.
    max_distance_metres: float = 30
    # Signs whose faces point further apart than this are for different traffic.
    max_facing_difference_degrees: float = 75


PAIRING = PairingThresholds()  # The one set of thresholds that the command and the page both use.
