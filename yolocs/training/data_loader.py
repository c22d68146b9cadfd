"""The training data loader, which combines a run's batch sampler, image cache and worker processes."""

from collections.abc import Callable, Generator
from itertools import islice

from yolocs.data.loading.augment import Augmenter
from yolocs.data.loading.batch_builder import AugmentationPhase, BatchBuilder, BatchSampler
from yolocs.data.loading.image_cache import ImageCache
from yolocs.data.loading.loader import get_default_worker_count, get_max_batch_bytes, load_batches
from yolocs.runtime.host import release_free_memory
from yolocs.runtime.log import format_count, log
from yolocs.structures import Batch
from yolocs.training.setup import TrainingSetup


class TrainDataLoader:
    """Produces this rank's training batches. `get_phase` maps a batch index to its augmentation phase."""

    def __init__(self, setup: TrainingSetup, get_phase: Callable[[int], AugmentationPhase]) -> None:
        settings, dataset, distributed = setup.settings, setup.train, setup.distributed
        release_free_memory()  # Parsing COCO's labels frees about 1.5 GB.
        self._device, self._get_phase = setup.device, get_phase
        self._sampler = BatchSampler(
            dataset, settings.batch_size, settings.imgsz, setup.model.stride, settings.rect, settings.seed, distributed
        )
        workers = get_default_worker_count(setup.device, distributed) if settings.workers is None else settings.workers
        self._workers, cache = workers, ImageCache(dataset, settings.imgsz, settings.cache, distributed)
        cache_text = cache.mode if cache.mode == "off" else f"{cache.mode} ({cache.nbytes / 1e9:.2f} GB)"
        log.info(f"loader:  {format_count(workers, 'worker process', 'worker processes')}, image cache {cache_text}")
        self._builder = BatchBuilder(Augmenter(dataset, setup.hyp, settings.imgsz, cache), settings.seed)

    def iterate_batches(self, start: int) -> Generator[Batch, None, None]:
        """Yield the batches from index `start`, without end. Closing the generator stops the worker processes."""
        specs = self._sampler.iter_specs(start, self._get_phase)
        return load_batches(self._builder, specs, self._device, self._workers, get_max_batch_bytes(self._sampler))

    def replay_batches(self, start: int, stop: int) -> Generator[Batch, None, None]:
        """Regenerate the batches with indices in [start, stop) from the seed, without worker processes.

        Regenerating them, instead of storing them, makes them available to a resumed run too.
        """
        specs = islice(self._sampler.iter_specs(start, self._get_phase), stop - start)
        return load_batches(self._builder, specs, self._device)
