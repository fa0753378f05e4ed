"""Torch modules to ONNX and back. The ONNX file is the only copy of the weights."""

import io
import warnings
from collections.abc import Mapping
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from roomprint.errors import RoomprintError


def to_onnx(
    module: nn.Module,
    inputs: Mapping[str, Tensor],
    free_axes: Mapping[str, list[int]] | None = None,
    *,
    half: bool = False,
) -> bytes:
    """The module as an ONNX graph whose weights keep their names. `free_axes` may vary in size.

    With `half` the file holds the weights in half precision. They are widened as it is loaded.
    """
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module.cpu().eval(),
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            dynamic_axes=dict(free_axes or {}),
            do_constant_folding=False,
            keep_initializers_as_inputs=True,  # or the exporter merges weights that are equal
            dynamo=False,  # the newer exporter writes the paths of source files into the graph
            opset_version=17,
        )
    model = onnx.load_from_string(file.getvalue())
    del model.graph.input[len(inputs) :]
    if half:
        _halve_weights(model.graph)
    return model.SerializeToString()


def _halve_weights(graph: onnx.GraphProto) -> None:
    widened = {weights.name: f"{weights.name}.float32" for weights in graph.initializer}
    for node in graph.node:
        node.input[:] = [widened.get(name, name) for name in node.input]
    for weights in graph.initializer:
        name, values = weights.name, onnx.numpy_helper.to_array(weights)
        weights.CopyFrom(onnx.numpy_helper.from_array(values.astype("float16"), name))
        graph.node.insert(
            0, onnx.helper.make_node("Cast", [name], [widened[name]], to=onnx.TensorProto.FLOAT)
        )


def grown(module: nn.Module, stored: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """A state for `module` that computes what the `stored` one of a smaller module did.

    Further layers and further outputs of a layer keep their weights. The old outputs ignore new inputs.
    """
    state = {name: weights.clone() for name, weights in module.state_dict().items()}
    for name, weights in stored.items():
        state[name][: len(weights)] = 0
        state[name][tuple(map(slice, weights.shape))] = weights
    return state


def load_weights(module: nn.Module, path: Path, *, all_layers: bool = True) -> None:
    """Fill a module from the file that `to_onnx` made of its like.

    Without `all_layers` the module may have further layers, or wider ones, as for `grown`.
    """
    stored = {
        one.name: torch.tensor(onnx.numpy_helper.to_array(one)) for one in onnx.load(path).graph.initializer
    }
    try:
        module.load_state_dict(stored if all_layers else grown(module, stored))
    except (RuntimeError, KeyError) as error:
        raise RoomprintError(f"{path}: the weights do not fit the layers that the model describes") from error
