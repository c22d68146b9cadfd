# Between the low and high settings. No size uses it by default.
# docs/reference/hyperparameters.md explains every key, and lists further ones.

# Optimiser
lr0: 0.01            # peak learning rate
lrf: 0.1             # last learning rate, as a share of lr0
momentum: 0.937      # SGD's momentum, or Adam's first beta
weight_decay: 0.0005 # for 64 images a step
warmup_epochs: 3
warmup_momentum: 0.8 # the momentum at the start of warm-up
warmup_bias_lr: 0.1  # the biases' learning rate at the start of warm-up; the others start from 0

# Loss
box: 0.05            # weight of the CIoU term
obj: 0.7             # weight of the objectness term, at 640 px
cls: 0.3             # weight of the class term, at 80 classes
obj_pw: 1            # extra weight on positive objectness targets
cls_pw: 1            # extra weight on positive class targets
fl_gamma: 0          # above 0, the objectness and class terms use focal loss
anchor_t: 4          # a box matches an anchor whose sides are within this ratio of its own

# Augmentation, in the order that it is applied
mosaic: 1            # chance of a four-image mosaic
copy_paste: 0        # share of a mosaic's polygons that are pasted again, mirrored
perspective: 0
degrees: 0           # rotation either way
scale: 0.9           # zoom from 1 - scale to 1 + scale
shear: 0             # in degrees, either way
translate: 0.1       # shift, as a share of the image
mixup: 0.1           # chance of blending in a second mosaic
hsv_h: 0.015         # hue, saturation and value are multiplied by 1 +- these
hsv_s: 0.7
hsv_v: 0.4
flipud: 0            # chance of a vertical flip
fliplr: 0.5          # chance of a horizontal flip
