"""Measures how far a model is from converged on a dataset, as the agreement between the updates of its batches.

At a minimum, each batch's gradient is noise. The best learning rate is proportional to the fraction that is not noise
(McCandlish et al., 2018, arXiv 1812.06162).
"""

import copy
from itertools import islice

import torch
from torch import nn

from yolocs.config.hyp import Hyp
from yolocs.data.dataset import Dataset
from yolocs.data.loading.augment import Augmenter
from yolocs.data.loading.batch_builder import AugmentationPhase, BatchBuilder, BatchSampler
from yolocs.data.loading.image_cache import ImageCache
from yolocs.data.loading.loader import jitter_color, load_batches
from yolocs.nn.model import Model
from yolocs.runtime.distributed import DistributedContext
from yolocs.training.optim.muon import orthogonalize_tensors
from yolocs.training.schedule import INITIAL_AUGMENTATION_STRENGTH

MAX_BATCHES, BATCH_SIZE = 12, 4


@torch.enable_grad()
def measure_gradient_coherence(model: Model, dataset: Dataset, imgsz: int, hyp: Hyp, device: torch.device) -> float:
    """Return the mean cosine similarity between the Muon updates of different batches, over the hidden convolutions.

    The batches are whole images, and share none. The result is 0 if there are too few. `model` is left unchanged.
    """
    model, batch_count = (
        copy.deepcopy(model).move_to_device(device).eval(),
        min(MAX_BATCHES, len(dataset) // BATCH_SIZE),
    )
    convs = (module for module in model.modules() if isinstance(module, nn.Conv2d) and module.bias is None)
    weights = [conv.weight for conv in convs if conv.weight.requires_grad]
    if batch_count < 2 or not weights:
        return 0.0
    loss, single_process = model.head.build_loss(hyp, imgsz, 0), DistributedContext()
    sampler = BatchSampler(dataset, BATCH_SIZE, imgsz, model.stride, False, 0, single_process)
    specs = sampler.iter_specs(0, lambda _: AugmentationPhase("whole", INITIAL_AUGMENTATION_STRENGTH))
    builder = BatchBuilder(Augmenter(dataset, hyp, imgsz, ImageCache(dataset, imgsz, "off", single_process)), 0)
    sums, squared_norms = [torch.zeros_like(weight) for weight in weights], torch.zeros((), device=device)
    for batch in load_batches(builder, islice(specs, batch_count), device):
        total_loss = loss(model(jitter_color(batch.images, batch.hsv_gains)), batch.targets).sum()
        updates = list(torch.autograd.grad(total_loss, weights, materialize_grads=True))
        orthogonalize_tensors(updates, torch.float32)
        for total, update in zip(sums, updates, strict=True):
            direction = update / update.norm().clamp(min=1e-12)
            total += direction
            squared_norms += direction.square().sum()
    # The square of a sum holds each pair's product twice, and each term's own square.
    pair_products = torch.stack([total.square().sum() for total in sums]).sum() - squared_norms
    return float((pair_products / (squared_norms * (batch_count - 1))).nan_to_num().clamp(min=0))
