"""What is done for hardware that the tests lack, against imitations of PyTorch's answers."""

import pytest
import torch

from cgassets.core.errors import InputError
from cgassets.encoders import network
from cgassets.encoders.device import Device
from cgassets.encoders.mps import CpuEmbedding, look_up_on_cpu
from cgassets.encoders.opening import open_network
from cgassets_tests.encoders import tiny

CUDA_13 = ["sm_75", "sm_80", "sm_90a", "sm_120", "compute_120"]


@pytest.fixture
def choose(monkeypatch):
    def with_gpu(capability, built):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: built)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Tesla V100")
        return Device.choose("auto", "float32")

    return with_gpu


def test_a_gpu_without_kernels_is_refused(choose):
    with pytest.raises(InputError, match=r"no kernels for the Tesla V100 .*7\.0"):
        choose((7, 0), CUDA_13)
    assert Device.choose("cpu").kind == "cpu"


@pytest.mark.parametrize(
    ("capability", "built"),
    [((7, 5), CUDA_13), ((8, 9), CUDA_13), ((7, 0), ["sm_70", "sm_90"]), ((9, 0), ["gfx90a"])],
)
def test_a_gpu_with_kernels_is_taken(choose, capability, built):
    assert choose(capability, built).kind == "cuda"


def test_compiling_asks_for_a_c_compiler_first(tmp_path, monkeypatch):
    folder, compiled = tiny.write_encoder(tmp_path), []
    monkeypatch.setattr(Device, "can_compile", True)
    monkeypatch.setattr("cgassets.encoders.fast.network.compile_layers", compiled.append)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CC", raising=False)

    def load(*, compile):
        open_network(folder, Device("cpu", "float32"), compile=compile)

    with pytest.raises(InputError, match=r"needs a C compiler.*compile = false"):
        load(compile=True)
    load(compile=False)
    assert not compiled
    (tmp_path / "clang").touch(mode=0o755)
    load(compile=True)
    assert compiled


def test_tables_that_are_read_on_the_cpu_keep_their_names_and_gradients(tmp_path):
    folder, gene = tiny.write_encoder(tmp_path), tiny.make_step().genes[0]
    stock, changed = network.load_strictly(folder), network.load_strictly(folder)
    look_up_on_cpu(changed)
    assert sum(isinstance(module, CpuEmbedding) for module in changed.modules()) == 3
    for model in (stock, changed):
        tiny.plain_vector(model, gene)[0].backward()
    for name, parameter in stock.named_parameters():
        assert torch.equal(changed.get_parameter(name).grad, parameter.grad)
