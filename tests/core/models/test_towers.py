"""Every runtime, on a small transformer with random weights."""

import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from regionseek_core.errors import ModelUnavailable
from regionseek_core.models import runtime, towers, transformer_graph
from regionseek_core.models.avx512.tower import MOST_TOKENS
from regionseek_core.models.options import ModelOptions
from regionseek_core.models.transformer import EPSILON, Affine, Block, Transformer
from tests.core.models.runtimes import KERNELS, tower

RANDOM = np.random.default_rng(0)
HEADS, HEAD_WIDTH = 2, 64
WIDTH = HEADS * HEAD_WIDTH


def normal(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def linear(outputs=WIDTH, inputs=WIDTH):
    return Affine(normal(outputs, inputs) / inputs**0.5, normal(outputs) / 4)


def norm():
    return Affine(1 + normal(WIDTH) / 4, normal(WIDTH) / 4)


def block():
    return Block(norm(), linear(), linear(), linear(), linear(), norm(), linear(4 * WIDTH), linear(WIDTH, 4 * WIDTH))


BLOCKS = [replace(block(), exact=frozenset({"attention", "mix", "widen"})), replace(block(), loud=(3, 70)), block()]
MODEL = Transformer(BLOCKS, norm(), HEADS, has_large_tokens=True)
TOKENS = normal(9, WIDTH)


def reference(tokens):
    def through(layer, x):
        return x @ layer.weight.T + layer.bias

    def normed(layer, x):
        return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + EPSILON) * layer.weight + layer.bias

    x = tokens.astype(np.float64)
    for each in BLOCKS:
        query, key, value = (
            through(layer, normed(each.attention_norm, x)).reshape(len(x), HEADS, -1).swapaxes(0, 1)
            for layer in (each.query, each.key, each.value)
        )
        weights = np.exp(query @ key.swapaxes(1, 2) / HEAD_WIDTH**0.5)
        x = x + through(each.mix, np.hstack(weights / weights.sum(2, keepdims=True) @ value))
        wide = through(each.widen, normed(each.feed_norm, x))
        x = x + through(each.narrow, wide * (1 + np.vectorize(math.erf)(wide / 2**0.5)) / 2)
    return normed(MODEL.norm, x)


def errors(found, tokens):
    expected = reference(tokens)
    return np.linalg.norm(found - expected, axis=1) / np.linalg.norm(expected, axis=1)


def load(cache, device="cpu", read=lambda: MODEL):
    return towers.load_tower("small", read, HEAD_WIDTH, ModelOptions(cache, device=device))


MOST_ERROR = {"float32": 1e-5, "float16": 0.003, "int8": 0.05, "kernels": 0.02}


@pytest.mark.parametrize("kind", ["float32", "float16", "int8", KERNELS])
def test_every_length_of_sequence_is_close_to_the_exact_model(kind):
    model = tower(MODEL, kind)
    for count in (1, 2, 13, 14, 15, 16, 17, 31, 32, 33, 64, 197):
        tokens = normal(count, WIDTH)
        assert errors(model.run(tokens), tokens).max() < MOST_ERROR[kind], count


@pytest.mark.parametrize("kind", ["float16", "int8", KERNELS])
def test_a_huge_token_or_a_blank_one_spoils_no_other(kind):
    tokens = normal(4, WIDTH) * np.float32([[1], [1], [0], [100_000]])
    assert errors(tower(MODEL, kind).run(tokens), tokens).max() < MOST_ERROR[kind]


@pytest.mark.parametrize("kind", [KERNELS])
def test_the_kernels_refuse_what_would_overrun_their_memory(kind):
    model = tower(MODEL, kind)
    assert np.isfinite(model.run(normal(MOST_TOKENS, WIDTH))).all()
    for shape in ((MOST_TOKENS + 1, WIDTH), (0, WIDTH), (5, 2 * WIDTH)):
        with pytest.raises(ValueError, match="tokens"):
            model.run(normal(*shape))


@pytest.mark.parametrize(("outputs", "inputs"), [(32, 16), (96, 588), (64, 1536), (64, 1537), (24, 24)])
def test_a_dense_layer_is_close_to_the_exact_one_and_its_rows_are_independent(outputs, inputs):
    layer = linear(outputs, inputs)
    apply = towers.dense(layer)
    for count in (0, 1, 14, 29):
        rows = normal(count, inputs)
        assert apply(rows) == pytest.approx(rows @ layer.weight.T + layer.bias, abs=0.02)
        assert apply(rows)[:1] == pytest.approx(apply(rows[:1]), abs=1e-5)


def test_in_float16_a_sequence_does_not_depend_on_its_neighbours_in_a_batch():
    model, others = tower(MODEL, "float16"), normal(3, *TOKENS.shape)
    among = [model.run_batch(np.concatenate([others * size, [TOKENS]]))[-1] for size in (1, 1000)]
    assert np.array_equal(*among)
    assert among[0] == pytest.approx(model.run(TOKENS), abs=0.01)


def test_where_cuda_loads_concurrent_calls_each_get_their_own_result(tmp_path, monkeypatch):
    monkeypatch.setattr(runtime, "on_cuda", lambda graph, device: runtime.on_cpu(graph()))
    model, sequences = load(tmp_path, "cuda"), [normal(5 + number % 3, WIDTH) for number in range(24)]
    with ThreadPoolExecutor(12) as pool:
        for found, tokens in zip(pool.map(model.run, sequences), sequences, strict=True):
            assert errors(found, tokens).max() < MOST_ERROR["float16"]


def test_a_processor_without_the_kernels_instructions_runs_the_int8_graph(tmp_path, monkeypatch):
    monkeypatch.setattr(towers, "cpu_features", lambda: {"avx2", "avx512vnni"})
    assert np.array_equal(load(tmp_path).run(TOKENS), tower(MODEL, "int8").run(TOKENS))


def test_two_products_of_the_graphs_weights_fit_in_sixteen_bits():
    graph = onnx.load_from_string(transformer_graph.build(MODEL, "int8")).graph
    constants = map(onnx.numpy_helper.to_array, graph.initializer)
    assert 2 * 255 * max(int(np.abs(each).max()) for each in constants if each.dtype == np.int8) < 2**15


def test_loaders_that_start_together_read_the_weights_once(tmp_path):
    reads = []
    with ThreadPoolExecutor(4) as pool:
        models = list(pool.map(lambda _: load(tmp_path, read=lambda: reads.append(1) or MODEL), range(4)))
    assert len(reads) == 1
    assert len({model.run(TOKENS).tobytes() for model in models}) == 1


@pytest.mark.parametrize("features", [set(), towers.KERNEL_FEATURES], ids=["graph", "kernels"])
def test_a_damaged_file_says_how_to_rebuild_it(tmp_path, monkeypatch, features):
    monkeypatch.setattr(towers, "cpu_features", lambda: features)
    load(tmp_path)
    (file,) = (path for path in tmp_path.iterdir() if path.suffix != ".lock")
    file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(ModelUnavailable, match="delete it"):
        load(tmp_path)


def test_a_cache_that_is_no_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ModelUnavailable, match="writable folder"):
        load(tmp_path / "file")


def test_cuda_without_its_runtime_names_the_package(tmp_path, monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(ModelUnavailable, match="onnxruntime-gpu"):
        load(tmp_path, "cuda")


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_cuda_that_does_not_load_is_an_error_or_with_auto_the_cpus_own_runtime(tmp_path, monkeypatch, caplog):
    """onnxruntime-gpu lists CUDA even without a driver or a GPU, and then quietly makes a session on the CPU."""
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    with pytest.raises(ModelUnavailable, match="CUDA did not load"):
        load(tmp_path, "cuda")
    assert np.array_equal(load(tmp_path, "auto").run(TOKENS), load(tmp_path).run(TOKENS))
    assert "CUDA did not load" in caplog.text


@pytest.mark.parametrize("kind", [KERNELS])
def test_newly_compiled_kernels_give_the_same_bits_as_cached_ones(kind, tmp_path):
    script = f"from {__name__} import MODEL, TOKENS, tower; print(tower(MODEL, {kind!r}).run(TOKENS).tobytes().hex())"
    environment, root = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, Path(__file__).parents[3]
    for _ in ("compiled", "cached"):
        found = subprocess.check_output([sys.executable, "-c", script], env=environment, cwd=root, text=True)
        assert found.strip() == tower(MODEL, kind).run(TOKENS).tobytes().hex()
