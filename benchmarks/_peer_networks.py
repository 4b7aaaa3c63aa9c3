"""The same networks in PyTorch and ONNX Runtime, written the fast way for each."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from faultscout_base.arrays import Float32s, Ints

if TYPE_CHECKING:  # a peer's process must not pay for importing Numba
    from nn_lite import MLP


def train_in_pytorch(like: "MLP", X: Float32s, codes: Ints) -> Any:
    """Train with the layers, batch and optimiser of `like`: fused steps, and no DataLoader."""
    import torch

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    layers: list[Any] = []
    for inputs, outputs in pairwise([X.shape[1], *like.hidden]):
        layers += [torch.nn.Linear(inputs, outputs), torch.nn.ReLU(inplace=True)]
        layers += [torch.nn.Dropout(like.dropout)] if like.dropout else []
    network = torch.nn.Sequential(*layers, torch.nn.Linear(like.hidden[-1], int(codes.max()) + 1))
    settings = {"lr": like.learning_rate, "weight_decay": like.weight_decay, "fused": True}
    optimiser = (
        torch.optim.SGD(network.parameters(), momentum=like.momentum, **settings)
        if like.optimizer == "sgd"
        else torch.optim.AdamW(network.parameters(), **settings)
    )
    rows, labels = torch.from_numpy(X), torch.from_numpy(codes)
    rows = (rows - rows.mean(0)) / rows.std(0).clamp(min=1e-12)
    for _ in range(like.epochs):
        for batch in torch.randperm(len(rows)).split(like.batch_size):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(network(rows[batch]), labels[batch]).backward()
            optimiser.step()
    return network


def onnx_session(path: Path) -> Callable[[Float32s], Callable[[], object]]:
    """A function that takes rows and gives the call that runs them, on one thread."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    name = session.get_inputs()[0].name
    return lambda rows: partial(session.run, ["probabilities"], {name: rows})
