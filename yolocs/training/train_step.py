"""The training step. It never reads a value back from the device, so the host can run ahead of a GPU."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from yolocs.config.command_settings import TrainSettings
from yolocs.config.hyp import Hyp
from yolocs.data.loading.loader import jitter_color
from yolocs.nn.head import Loss
from yolocs.nn.model import Model
from yolocs.runtime.cuda_graphs import CudaGraphs
from yolocs.runtime.device import enable_autocast
from yolocs.structures import Batch, Shape
from yolocs.training.optim.build import apply_schedule, build_optimizers, combine_optimizers
from yolocs.training.optim.ema import ModelEma
from yolocs.training.optim.muon import WhitenedMuon
from yolocs.training.schedule import ScheduleValues
from yolocs.training.step_modes import CompiledModule, StaticGradients, StepMode, list_allowed_modes
from yolocs.training.tasks.detection import TaskModule

BatchNorm = nn.BatchNorm1d | nn.BatchNorm2d | nn.SyncBatchNorm


class TrainStep:
    """The forward pass, backward pass and optimizer step of a model, with its exponential moving average (EMA).

    Args:
        model: The model, already on its device.
        weight_decay: `hyp.weight_decay`, scaled for the batch size.
        world_size: The number of ranks that share each batch.
        build_module: Builds the task's module from the model, label loss, `hyp` and dtype. The default is `TaskModule`.
        known_classes: See `build_optimizers`.
        mode: The execution mode. The default enables only what `settings` requests.
    """

    def __init__(
        self,
        model: Model,
        settings: TrainSettings,
        hyp: Hyp,
        weight_decay: float,
        world_size: int = 1,
        build_module: Callable[[Model, Loss, Hyp, torch.dtype], TaskModule] | None = None,
        known_classes: Sequence[int] = (),
        *,
        mode: StepMode | None = None,
    ) -> None:
        self.model, self.hyp, self.world_size = model, hyp, world_size
        self.device = model.device
        mode = mode or list_allowed_modes(settings, self.device, world_size)[0]
        self.dtype = mode.dtype
        for module in model.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.momentum = hyp.bn_momentum
        self.is_batch_norm_frozen = False
        label_loss = model.head.build_loss(hyp, settings.imgsz, settings.label_smoothing)
        self.task_module = (
            build_module(model, label_loss, hyp, self.dtype) if build_module else TaskModule(model, label_loss)
        )
        self.ema = ModelEma(model)
        self.optimizers = build_optimizers(model, settings.optimizer, hyp, weight_decay, self.dtype, known_classes)
        self.scaler = torch.GradScaler(self.device.type, enabled=self.dtype == torch.float16)

        if settings.sync_bn and world_size > 1:
            nn.SyncBatchNorm.convert_sync_batchnorm(model)
        for layer in _find_frozen_layers(model):
            layer.eval()
        self._compiled = CompiledModule(self.task_module) if mode.compiled else None
        self.network: nn.Module = self._compiled or self.task_module
        self.cuda_graphs = CudaGraphs(self.device) if mode.graphed else None
        self._static_gradients = StaticGradients(self.network, world_size) if mode.graphed else None
        if world_size > 1 and not mode.graphed:
            # Each rank keeps local BatchNorm statistics. The option for that was renamed in torch 2.13.
            option = "forward_sync_buffers" if torch.__version__ >= "2.13" else "broadcast_buffers"
            options: dict[str, Any] = {option: False}
            self.network = DistributedDataParallel(self.network, gradient_as_bucket_view=True, **options)

    @property
    def failure(self) -> str:
        """The reason that compilation or CUDA graph capture failed and was disabled, or an empty string."""
        return next((runner.failure for runner in (self._compiled, self.cuda_graphs) if runner and runner.failure), "")

    def train_batch(
        self, batch: Batch, schedule_values: ScheduleValues, step: bool, shape: Shape | None = None
    ) -> Tensor:
        """Accumulate the gradients of `batch`, and step the optimizers if `step` is true.

        Args:
            schedule_values: The learning rate factors and momentum for this batch.
            shape: The (height, width) in pixels to resize the images to, or None to keep their size.

        Returns:
            A 1-D tensor with one detached loss for each of `task_module.loss_names`.
        """
        self.task_module.follow_schedule(schedule_values.weight_lr_factor)
        if isinstance(muon := self.optimizers[-1], WhitenedMuon):
            with enable_autocast(self.dtype, self.device):
                muon.update_statistics(self.model, lambda: self.model(jitter_color(batch.images, batch.hsv_gains)))
        losses = self.accumulate_gradients(batch, step, shape)
        if step:
            self.step_optimizers(schedule_values)
        return losses

    def accumulate_gradients(self, batch: Batch, sync: bool, shape: Shape | None = None) -> Tensor:
        """Add the gradients of `batch` and return its losses. `sync` all-reduces them, for a step's last batch."""
        network = self.network
        if not (self.cuda_graphs and self._static_gradients):
            with network.no_sync() if isinstance(network, DistributedDataParallel) and not sync else nullcontext():
                return self._backpropagate(batch, shape)

        def backpropagate(images: Tensor, targets: Tensor, hsv_gains: Tensor) -> Tensor:
            return self._backpropagate(Batch(images, targets, hsv_gains, batch.crops_per_image), shape)

        variant = batch.crops_per_image, shape, self.is_batch_norm_frozen
        losses = self.cuda_graphs.run(backpropagate, batch.images, batch.targets, batch.hsv_gains, variant=variant)
        if sync:
            self._static_gradients.all_reduce()
        return losses.clone()

    def _backpropagate(self, batch: Batch, shape: Shape | None) -> Tensor:
        """Run the forward and backward passes, and return the losses.

        A CUDA graph may replay this method, so calls with equal shapes may differ only in the values of tensors.
        """
        images = jitter_color(batch.images, batch.hsv_gains)
        if shape:
            images = F.interpolate(images, shape, mode="bilinear")
        with enable_autocast(self.dtype, self.device):
            output = self.network(images)
        losses = self.task_module.compute_losses(output, batch.targets)
        # The gradient must be a sum over all images, so `world_size` cancels the mean over ranks.
        self.scaler.scale(losses.sum() * (batch.size * self.world_size)).backward()
        return losses.detach()

    def set_batch_norm_frozen(self, frozen: bool) -> None:
        """Make BatchNorm use its running statistics if `frozen`. Its weights and biases are still trained."""
        self.is_batch_norm_frozen = frozen
        for module in self.model.modules():
            if isinstance(module, nn.BatchNorm2d | nn.SyncBatchNorm):
                module.train(not frozen)
        for layer in _find_frozen_layers(self.model):
            layer.eval()
        if self._compiled:
            self._compiled.reset_shapes()

    @torch.no_grad()
    def update_bn_statistics(self, batches: Iterable[Batch]) -> None:
        """Recompute the EMA model's BatchNorm statistics on `batches`, except in frozen layers."""
        model, frozen_layers = self.ema.model, _find_frozen_layers(self.model)
        for averaged_layer, layer in zip(model.layers, self.model.layers, strict=True):
            averaged_layer.train(layer not in frozen_layers)
        batch_norms = [module for module in model.modules() if isinstance(module, BatchNorm) and module.training]
        momentums = [batch_norm.momentum for batch_norm in batch_norms]
        for batch_norm in batch_norms:
            batch_norm.reset_running_stats()
            batch_norm.momentum = None  # Selects the cumulative average.
        with enable_autocast(self.dtype, self.device):
            for batch in batches:
                model(jitter_color(batch.images, batch.hsv_gains))
        for batch_norm, momentum in zip(batch_norms, momentums, strict=True):
            batch_norm.momentum = momentum
        model.eval()

    def zero_grad(self) -> None:
        """Discard the accumulated gradients."""
        if self._static_gradients:
            self._static_gradients.zero_grad()
            return
        for optimizer in self.optimizers:
            optimizer.zero_grad()

    def state_dict(self) -> dict[str, Any]:
        """Return the state of the live model, optimizers, gradient scaler and task, and the EMA's update count."""
        return {
            "model": self.model.state_dict(),
            "optimizers": [optimizer.state_dict()["state"] for optimizer in self.optimizers],
            "scaler": self.scaler.state_dict(),
            "average_updates": self.ema.updates,
            **self.task_module.get_task_state(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore the result of `state_dict`. The EMA already has its weights, from the checkpoint's model."""
        self.model.load_state_dict(state["model"])
        for optimizer, stored in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(optimizer.state_dict() | {"state": stored})
        if state["scaler"]:
            self.scaler.load_state_dict(state["scaler"])
        self.ema.updates = state["average_updates"]
        self.task_module.load_task_state(state)

    def step_optimizers(self, schedule_values: ScheduleValues) -> None:
        """Clip and apply the accumulated gradients with `schedule_values`, zero them, and update the EMA."""
        apply_schedule(self.optimizers, schedule_values)
        optimizer = combine_optimizers(self.optimizers)
        if self.hyp.clip_norm:
            self.scaler.unscale_(optimizer)
            nn.utils.clip_grad_norm_(self.model.parameters(), self.hyp.clip_norm)
        self.scaler.step(optimizer)
        self.scaler.update()
        self.zero_grad()
        self.ema.update()


def _find_frozen_layers(model: Model) -> list[nn.Module]:
    """Return the layers that have parameters and train none. They run in eval mode, so their buffers stay fixed too."""
    return [layer for layer in model.layers if {parameter.requires_grad for parameter in layer.parameters()} == {False}]
