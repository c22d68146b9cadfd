"""Copying the weights of a checkpoint into a model with other layers, as `--cfg` with `--weights` does."""

import pytest
import torch

from yolocs.checkpoint import Checkpoint
from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig
from yolocs.runtime.log import setup_logging
from yolocs.structures import ModelInfo
from yolocs.training.initialization.pairing import align_layers, split_state_by_layer
from yolocs.training.initialization.weights import transfer_weights

NARROW_CONFIG = ModelConfig.load("yolov5n").changed(width_multiple=0.125, nc=2)
LAYER_WIDTHS = {0: 64, 3: 256, 4: 256, 9: 1024, 17: 256, 23: 1024}


def insert_layer(model_config, after_index, block, arguments):
    """Insert a layer that reads layer `after_index`, and replaces it as the input of every later layer."""
    layers, declarations = [], model_config.declaration["backbone"] + model_config.declaration["head"]
    for index, (spec, declaration) in enumerate(zip(model_config.layer_specs, declarations, strict=True)):
        layers.append([[source + (source >= after_index) for source in spec.input_indices], *declaration[1:]])
        if index == after_index:
            layers.append([-1, 1, block, arguments])
    return model_config.changed(backbone=layers[:-1], head=layers[-1:])


def transfer_random_weights(old_config, new_config):
    """Transfer weights of at least 1 between two new models, and return the layers of each."""
    old, new = Model(old_config), Model(new_config)
    for tensor in old.state_dict().values():
        tensor.copy_(torch.randint(1, 1000, tensor.shape))
    checkpoint = Checkpoint(old_config, old.state_dict(), ModelInfo(("a", "b"), 64))
    transfer_weights(checkpoint, new, ("a", "b"), keep_head=True)
    return list(old.layers), list(new.layers)


def assert_layers_equal(first, second):
    torch.testing.assert_close([layer.state_dict() for layer in first], [layer.state_dict() for layer in second])


@pytest.mark.parametrize("index", LAYER_WIDTHS)
def test_inserting_or_removing_a_layer_preserves_the_other_layers(index, capsys):
    """The layer that is inserted after layer 17 has the same tensor shapes as the layer that follows it."""
    setup_logging()
    longer_config = insert_layer(NARROW_CONFIG, index, "Conv", [LAYER_WIDTHS[index], 3])
    old, new = transfer_random_weights(NARROW_CONFIG, longer_config)
    assert new.pop(index + 1).conv.weight.max() < 1
    assert_layers_equal(old, new)
    assert f"new in this model: layer {index + 1} (Conv)" in capsys.readouterr().out
    old, new = transfer_random_weights(longer_config, NARROW_CONFIG)
    del old[index + 1]
    assert_layers_equal(old, new)


def test_inserting_one_layer_and_removing_another_preserves_the_other_layers():
    old_config, new_config = insert_layer(NARROW_CONFIG, 4, "SPPF", [256]), insert_layer(NARROW_CONFIG, 9, "C3", [1024])
    old, new = transfer_random_weights(old_config, new_config)
    del old[5], new[10]
    assert_layers_equal(old, new)


@pytest.mark.parametrize(("old", "new"), [("yolov5n", "yolov5s"), ("yolov5s", "yolov5n"), ("yolov5n", "yolocs-n")])
def test_layers_stay_aligned_across_widths_and_block_types(old, new):
    """Layer 3 of yolov5n has the same tensor shapes as layer 1 of yolov5s, by chance."""
    models = Model(ModelConfig.load(old)), Model(ModelConfig.load(new))
    pairs = align_layers(*(split_state_by_layer(model.model_config, model.state_dict()) for model in models))
    assert pairs == {index: index for index in range(25)}
