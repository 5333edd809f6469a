from deploy.local.servers import temporary_servers
from tests.faults.run import run


def test_no_fault_loses_a_write_returns_a_deleted_image_or_needs_an_operator(tmp_path):
    """On servers of its own, since it stops them."""
    with temporary_servers() as servers:
        figures = run(servers, tmp_path, operations=400, fault_count=14, seed=0, profile="classic-drm")
    assert len(figures["faults"]) == 14
    assert figures["by_kind"]["refusals"] > 0
    assert figures["matches"] > 0
