"""Open an encoder's folder as a network, by the fast path where its architecture has one."""

from pathlib import Path

from cgassets.encoders.device import Device
from cgassets.encoders.fast.network import PackedNetwork
from cgassets.encoders.fast.packing import can_pack
from cgassets.encoders.network import Network, load_strictly


def open_network(folder: Path, device: Device, *, compile: bool = False) -> Network:
    """Return the encoder in `folder` on `device`, with float32 parameters.

    `compile` has an effect only on the fast path, on CUDA in bfloat16.
    """
    model = load_strictly(folder)
    if can_pack(model.config):
        return PackedNetwork(model, device, compile=compile)
    return Network(model, device)
