"""The filter that binds the running call."""

from regionseek_core import filters, v1
from regionseek_core.catalog.image_metadata import on_both
from regionseek_core.rpc import call


def bound(*wheres: v1.Struct) -> filters.Filter:
    """The caller's mandatory filter, together with any of the request's own."""
    mandatory, own = on_both(filters.parse(call.current().caller.where)), filters.parse(*wheres)
    if filters.EVERYTHING in (mandatory, own):
        return own if mandatory == filters.EVERYTHING else mandatory
    return filters.Combination("$and", (mandatory, own))
