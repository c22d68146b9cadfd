# The paper's recipe for sizes N and S. A partial file changes only the keys that it holds.
# docs/reference/hyperparameters.md explains every key, and lists further ones.

# Optimizer
lr0: 0.01            # peak learning rate
lrf: 0.01            # final learning rate, as a fraction of lr0
momentum: 0.937      # SGD's momentum, or Adam's first beta
weight_decay: 0.0005 # for 64 images per optimizer step
warmup_epochs: 3
warmup_momentum: 0.8 # the momentum at the start of warm-up
warmup_bias_lr: 0.1  # the biases' learning rate at the start of warm-up; the others start from 0

# Loss
box: 0.05            # weight of the CIoU term
obj: 1               # weight of the objectness term, at 640 px
cls: 0.5             # weight of the class term, at 80 classes
obj_pw: 1            # extra weight on positive objectness targets
cls_pw: 1            # extra weight on positive class targets
fl_gamma: 0          # above 0, the objectness and class terms use focal loss
anchor_t: 4          # maximum ratio between the sides of a box and a matching anchor

# Augmentation, in the order that it is applied
mosaic: 1            # probability of a four-image mosaic
copy_paste: 0        # fraction of a mosaic's polygons that are pasted again, mirrored
perspective: 0
degrees: 0           # maximum rotation
scale: 0.5           # zoom from 1 - scale to 1 + scale
shear: 0             # maximum shear, in degrees
translate: 0.1       # maximum translation, as a fraction of the image size
mixup: 0             # probability of blending in a second mosaic
hsv_h: 0.015         # hue, saturation and value are multiplied by 1 +- these
hsv_s: 0.7
hsv_v: 0.4
flipud: 0            # probability of a vertical flip
fliplr: 0.5          # probability of a horizontal flip
