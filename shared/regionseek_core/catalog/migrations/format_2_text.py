"""Format version 2: the changes to text."""


def upgrade() -> None:
    pass
