"""Compares the static-shape loss with a slow reference implementation of the same rules."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from yolocs.config.hyp import Hyp
from yolocs.data.loading.loader import pad_targets
from yolocs.heads.loss import DetectionLoss


def compute_reference_ciou(predicted, target_box):
    (px, py, pw, ph), (tx, ty, tw, th), eps = predicted, torch.tensor(target_box, dtype=torch.float64), 1e-7
    overlap_x = min(px + pw / 2, tx + tw / 2) - max(px - pw / 2, tx - tw / 2)
    overlap_y = min(py + ph / 2, ty + th / 2) - max(py - ph / 2, ty - th / 2)
    intersection = max(overlap_x, 0) * max(overlap_y, 0)
    iou = intersection / (pw * (ph + eps) + tw * (th + eps) - intersection + eps)
    hull_x = max(px + pw / 2, tx + tw / 2) - min(px - pw / 2, tx - tw / 2)
    hull_y = max(py + ph / 2, ty + th / 2) - min(py - ph / 2, ty - th / 2)
    v = 4 / math.pi**2 * (torch.atan(tw / (th + eps)) - torch.atan(pw / (ph + eps))) ** 2
    alpha = (v / (v - iou + 1 + eps)).detach()
    return iou - ((px - tx) ** 2 + (py - ty) ** 2) / (hull_x**2 + hull_y**2 + eps) - alpha * v


def compute_reference_bce(logits, target, positive_weight, gamma):
    p = logits.sigmoid()
    loss = -(positive_weight * target * p.log() + (1 - target) * (1 - p).log())
    if gamma:
        loss = loss * (0.25 * target + 0.75 * (1 - target)) * (1 - (target * p + (1 - target) * (1 - p))) ** gamma
    return loss


def list_assigned_cells(x, y, width, height):
    points = [(x, y)]
    points += [(x - 0.5, y)] * (x % 1 < 0.5 and x > 1) + [(x + 0.5, y)] * ((width - x) % 1 < 0.5 and width - x > 1)
    points += [(x, y - 0.5)] * (y % 1 < 0.5 and y > 1) + [(x, y + 0.5)] * ((height - y) % 1 < 0.5 and height - y > 1)
    return [(min(int(a), width - 1), min(int(b), height - 1)) for a, b in points]


def compute_reference_loss(level_logits, targets, anchors, strides, classes, imgsz, hyp, smoothing):
    box = obj = cls = torch.zeros((), dtype=torch.float64)
    balances = (4.0, 1.0, 0.4) if len(level_logits) == 3 else (4.0, 1.0, 0.25, 0.06, 0.02)
    for level, level_anchors, stride, balance in zip(level_logits, anchors, strides, balances, strict=False):
        height, width = level.shape[1:3]
        target, box_terms, class_terms = torch.zeros(level.shape[:4], dtype=torch.float64), [], []
        for image, label, *fractions in targets.tolist():
            x, y, w, h = np.multiply(fractions, (width, height, width, height)).tolist()
            for anchor, (aw, ah) in enumerate((level_anchors / stride).tolist()):
                if max(w / aw, aw / w, h / ah, ah / h) >= hyp.anchor_t:
                    continue
                for cell_x, cell_y in list_assigned_cells(x, y, width, height):
                    index = int(image), cell_y, cell_x, anchor
                    s = level[index][:4].sigmoid()
                    predicted = 2 * s[0] - 0.5, 2 * s[1] - 0.5, (2 * s[2]) ** 2 * aw, (2 * s[3]) ** 2 * ah
                    ciou = compute_reference_ciou(predicted, (x - cell_x, y - cell_y, w, h))
                    box_terms.append(1 - ciou)
                    target[index] = max(target[index].item(), ciou.item())
                    class_target = torch.full((classes,), smoothing / 2, dtype=torch.float64)
                    class_target[int(label)] = 1 - smoothing / 2
                    class_terms.append(
                        compute_reference_bce(level[index][5:], class_target, hyp.cls_pw, hyp.fl_gamma).mean()
                    )
        obj = obj + balance * compute_reference_bce(level[..., 4], target, hyp.obj_pw, hyp.fl_gamma).mean()
        if box_terms:
            box = box + torch.stack(box_terms).mean()
            cls = cls + torch.stack(class_terms).mean() * (classes > 1)
    gains = hyp.box, hyp.obj * (imgsz / 640) ** 2, hyp.cls * classes / 80
    return torch.stack([term * gain * 3 / len(level_logits) for term, gain in zip((box, obj, cls), gains, strict=True)])


@pytest.mark.parametrize("seed", range(16))
def test_loss_and_gradient_match_the_reference(seed):
    rng, _ = np.random.default_rng(seed), torch.manual_seed(seed)
    strides, classes, count = (8, 16, 32, 64)[: 3 + seed % 2], (1, 3, 80)[seed % 3], 0 if seed == 5 else 14
    hyp, smoothing = Hyp.load(), 0.1 * (seed % 4 == 1)
    if seed % 5 == 2:
        hyp = replace(hyp, fl_gamma=1.5, cls_pw=1.3, obj_pw=0.8, anchor_t=3)
    anchors = torch.rand(len(strides), 3, 2) * torch.tensor(strides).view(-1, 1, 1) * 4 + 4
    centers = rng.uniform(0, 1, (count, 2))
    centers[::2] = rng.integers(0, 33, centers[::2].shape) / 32  # on grid lines, cell centers and the border
    labels = np.column_stack([rng.integers(2, size=count), rng.integers(classes, size=count), centers])
    labels = np.column_stack([labels, rng.uniform(0.02, 0.8, (count, 2))])
    targets = torch.tensor(
        np.concatenate([labels, labels[:2] * [1, 1, 1, 1, 1.1, 0.9]]), dtype=torch.float32
    )  # collisions
    level_logits = [
        torch.randn(2, 64 // stride, 128 // stride, 3, 5 + classes, requires_grad=True) for stride in strides
    ]

    actual = DetectionLoss(anchors, strides, classes, 128, hyp, smoothing)(level_logits, pad_targets(targets.numpy()))
    expected = compute_reference_loss(
        [level.double() for level in level_logits], targets, anchors, strides, classes, 128, hyp, smoothing
    )
    torch.testing.assert_close(actual.double(), expected, rtol=1e-5, atol=1e-7)
    gradients = [torch.autograd.grad(terms.sum(), level_logits) for terms in (actual, expected)]
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_cover_loss_matches_rasterized_boxes(seed):
    rng, _ = np.random.default_rng(seed), torch.manual_seed(seed)
    strides, classes, count, size = (8, 16, 32), (2, 5)[seed % 2], 6 * seed, np.array([128, 64])
    corners = np.sort(rng.integers(0, size + 1, (count, 2, 2)), axis=1)
    corners[::5] = np.sort(rng.integers(0, 3, corners[::5].shape), axis=1) * size // 2  # on grid lines and the border
    images_and_classes = rng.integers(0, (2, classes), (count, 2))
    masks = np.zeros((2, 64, 128, classes))
    for (image, label), ((left, top), (right, bottom)) in zip(images_and_classes, corners, strict=True):
        masks[image, top:bottom, left:right, label] += 1
    level_logits = [torch.randn(2, 64 // stride, 128 // stride, 3, 5 + classes) for stride in strides]
    expected = 0
    for level, stride in zip(level_logits, strides, strict=True):
        coverage = torch.tensor(masks).unflatten(1, (-1, stride)).unflatten(3, (-1, stride)).mean((2, 4)).clamp(max=1)
        per_cell = compute_reference_bce(level[..., 5:].double(), coverage[:, :, :, None], 1, 0).sum(-1).mean()
        expected += per_cell / max(0.05, coverage.sum(-1).mean()) / 3

    targets = pad_targets(
        np.column_stack([images_and_classes, corners.mean(axis=1) / size, np.ptp(corners, axis=1) / size])
    )
    base_loss, cover_loss = (
        DetectionLoss(torch.full((3, 3, 2), 20.0), strides, classes, 128, Hyp.load(cover=cover)) for cover in (0, 0.5)
    )
    assert (base_loss.names, cover_loss.names) == (("box", "obj", "cls"), ("box", "obj", "cls", "cover"))
    expected_terms = [*base_loss(level_logits, targets).tolist(), 0.5 * float(expected)]
    assert cover_loss(level_logits, targets).tolist() == pytest.approx(expected_terms, rel=1e-4)


def test_targets_are_padded_to_powers_of_two_and_none_is_dropped():
    sizes = set()
    for count in range(0, 5000, 37):
        targets = pad_targets(np.ones((count, 6)))
        assert targets.sum() == 6 * count
        sizes.add(len(targets))
    assert sorted(sizes) == [64, 128, 256, 512, 1024, 2048, 4096, 8192]
