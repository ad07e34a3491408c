"""What every JSON line of a project folder has in common. `answers`, `pages` and `notes` define the lines.

A new field needs a default, and older folders then still open. For a fact about a page, the default is None, which
means unknown. Fields that this release does not know are read past.
"""

from typing import Annotated

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=0)]
WebUrl = Annotated[str, Meta(pattern="^https?://[^/]+/")]


class Stored(Struct, omit_defaults=True, gc=False):
    pass
