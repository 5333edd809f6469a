"""A build hook that adds the files that regionseek-client needs from outside this folder."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class SharedFiles(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Add the core package and the licence. An sdist keeps them at their paths in the repository."""
        here = Path(self.root)
        repository = here if (here / "PKG-INFO").exists() else here.parent
        core, licence = str(repository / "shared/regionseek_core"), str(repository / "LICENSE")
        if self.target_name == "sdist":
            build_data["force_include"] |= {core: "shared/regionseek_core", licence: "LICENSE"}
        else:
            build_data["force_include"][core] = "regionseek_core"
            build_data["extra_metadata"][licence] = "LICENSE"
