"""Every profile by name: the built-in ones, and those that installed packages register."""

from importlib.metadata import entry_points

from regionseek_core.errors import FailedPrecondition, InvalidArgument
from regionseek_core.fields.classic.fields import DRM_FIELD, FIRM_FIELD, IRURF_FIELD
from regionseek_core.fields.dinov2 import DINOV2_FIELD
from regionseek_core.fields.siglip2 import SIGLIP2_FIELD
from regionseek_core.profiles.hybrid import HYBRID
from regionseek_core.profiles.profile import Profile

ENTRY_POINTS = "regionseek.profiles"

DINOV2 = Profile("dinov2", "1", (DINOV2_FIELD,))
SIGLIP2 = Profile("siglip2", "1", (SIGLIP2_FIELD,))
CLASSIC_DRM = Profile(
    "classic-drm", "1", (DRM_FIELD,), ("drm", "srm", "global", "firm", "irm"), stored_features_are_query=False
)
CLASSIC_FIRM = Profile("classic-firm", "1", (FIRM_FIELD,), ("firm", "irm", "drm", "srm", "global"))
CLASSIC_IRURF = Profile("classic-irurf", "1", (IRURF_FIELD,), ("irurf",))
DEFAULT_PROFILE = HYBRID.name
_BUILT_IN = (HYBRID, DINOV2, SIGLIP2, CLASSIC_DRM, CLASSIC_FIRM, CLASSIC_IRURF)


def _with_registered() -> dict[str, Profile]:
    profiles = {profile.name: profile for profile in _BUILT_IN}
    for entry in entry_points(group=ENTRY_POINTS):
        profile = entry.load()
        if not isinstance(profile, Profile) or profile.name in profiles:
            raise FailedPrecondition(f"The entry point {entry.value} must be a Profile whose name is not yet taken.")
        profiles[profile.name] = profile
    return profiles


PROFILES = _with_registered()


def profile_named(name: str, version: str | None = None) -> Profile:
    if name not in PROFILES:
        raise InvalidArgument(f"Unknown profile {name[:80]!r}. Choose one of: {', '.join(PROFILES)}.")
    profile = PROFILES[name]
    if version not in (None, profile.version):
        raise FailedPrecondition(
            f"The collection was made with version {version} of the {name} profile, and this release has version "
            f"{profile.version}, whose vectors cannot be mixed with those. Reindex the collection."
        )
    return profile
