from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import onnxruntime
import pytest

from regionseek_core.errors import ModelUnavailable
from regionseek_core.models.graph import Affine, Graph
from regionseek_core.models.options import ModelOptions
from regionseek_core.models.runtime import Network

RANDOM = np.random.default_rng(0)
LAYER = Affine(RANDOM.standard_normal((8, 64), np.float32), RANDOM.standard_normal(8, np.float32))
ROWS = RANDOM.standard_normal((5, 64), np.float32)


def build(quantized):
    graph = Graph()
    return graph.serialize(y=graph.linear(graph.input("x", np.float32, ["rows", 64]), LAYER, quantized=quantized))


def test_a_quantized_layer_is_close_to_the_exact_one(tmp_path):
    (found,) = Network("layer", build, ModelOptions(tmp_path, device="cpu")).run(x=ROWS)
    exact = ROWS @ LAYER.weight.T + LAYER.bias
    assert 0 < np.linalg.norm(found - exact) < 0.02 * np.linalg.norm(exact)


def test_two_products_of_quantized_weights_fit_in_sixteen_bits():
    constants = map(onnx.numpy_helper.to_array, onnx.load_from_string(build(True)).graph.initializer)
    (weights,) = (constant for constant in constants if constant.dtype == np.int8)
    assert 2 * 255 * int(np.abs(weights).max()) < 2**15


def test_loaders_that_start_together_build_the_graph_once(tmp_path):
    builds = []

    def counted(quantized):
        builds.append(quantized)
        return build(quantized)

    with ThreadPoolExecutor(4) as pool:
        networks = list(pool.map(lambda _: Network("layer", counted, ModelOptions(tmp_path, device="cpu")), range(4)))
    assert builds == [True]
    assert len({network.run(x=ROWS)[0].tobytes() for network in networks}) == 1


def test_a_damaged_graph_says_how_to_rebuild_it(tmp_path):
    (tmp_path / "layer-int8.onnx").write_bytes(b"cut short")
    with pytest.raises(ModelUnavailable, match="delete it"):
        Network("layer", build, ModelOptions(tmp_path, device="cpu"))


def test_a_cache_that_is_no_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ModelUnavailable, match="writable folder"):
        Network("layer", build, ModelOptions(tmp_path / "file"))


def test_cuda_without_its_runtime_names_the_package(tmp_path, monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(ModelUnavailable, match="onnxruntime-gpu"):
        Network("layer", build, ModelOptions(tmp_path, device="cuda"))


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_cuda_that_does_not_load_is_an_error_or_with_auto_the_cpus_own_graph(tmp_path, monkeypatch, caplog):
    """onnxruntime-gpu lists CUDA even without a driver or a GPU, and then quietly makes a session on the CPU."""
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    with pytest.raises(ModelUnavailable, match="CUDA did not load"):
        Network("layer", build, ModelOptions(tmp_path, device="cuda"))
    auto, cpu = (Network("layer", build, ModelOptions(tmp_path, device=device)) for device in ("auto", "cpu"))
    assert np.array_equal(auto.run(x=ROWS), cpu.run(x=ROWS))
    assert "CUDA did not load" in caplog.text
