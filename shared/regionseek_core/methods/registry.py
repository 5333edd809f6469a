"""Every method, by name."""

from regionseek_core.errors import InvalidArgument
from regionseek_core.methods.adaptive.method import ADAPTIVE, ADAPTIVE_SCORINGS
from regionseek_core.methods.classic.methods import CLASSIC_METHODS, CLASSIC_SCORINGS
from regionseek_core.methods.method import Method
from regionseek_core.profiles.profile import Profile

METHODS = {method.name: method for method in (ADAPTIVE, *CLASSIC_METHODS)}
SCORINGS = {scoring.name: scoring for scoring in (*ADAPTIVE_SCORINGS, *CLASSIC_SCORINGS)}


def method_for(profile: Profile, name: str) -> Method:
    """The named method, or for an empty name the profile's default."""
    if name and name not in profile.methods:
        trouble = f"The method {name!r} does not work" if name in METHODS else f"There is no method {name[:80]!r}"
        raise InvalidArgument(
            f"{trouble} with the profile {profile.name!r}. Choose from: {', '.join(profile.methods)}."
        )
    return METHODS[name or profile.methods[0]]
