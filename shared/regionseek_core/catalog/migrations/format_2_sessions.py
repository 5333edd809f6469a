"""Format version 2: the changes to sessions."""


def upgrade() -> None:
    pass
