import os

import pytest

from regionseek_core import resources

MIB = 1024**2


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    """Lay out a cgroup tree, on a machine with 64 cores."""
    monkeypatch.setattr(resources, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(resources, "_CGROUP_ROOT", tmp_path / "root")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)

    def write(own, files):
        (tmp_path / "own").write_text(own)
        for name, text in files.items():
            (tmp_path / "root" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "root" / name).write_text(f"{text}\n")

    return write


def test_version_2_limits_come_from_the_tightest_ancestor(cgroups):
    files = {"a/memory.max": 300 * MIB, "a/b/memory.max": "max", "other/memory.max": MIB}
    cgroups("0::/a/b\n", files | {"a/cpu.max": "max 100000", "a/b/cpu.max": "250000 100000"})
    assert (resources.memory_limit(), resources.cpu_count()) == (300 * MIB, 3)


def test_version_1_limits_are_read_where_a_container_mounts_its_own_cgroup_as_the_root(cgroups):
    files = {"cpu,cpuacct/cpu.cfs_quota_us": 50000, "cpu,cpuacct/cpu.cfs_period_us": 100000}
    cgroups("4:memory:/docker/1f\n3:cpu,cpuacct:/docker/1f\n", files | {"memory/memory.limit_in_bytes": 200 * MIB})
    assert (resources.memory_limit(), resources.cpu_count()) == (200 * MIB, 1)


def test_without_limits_the_machine_counts(cgroups):
    files = {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000, "memory/memory.limit_in_bytes": 2**63 - 4096}
    cgroups("4:memory:/\n3:cpu:/\n", files)
    assert resources.memory_limit() == os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    assert resources.cpu_count() == 64
