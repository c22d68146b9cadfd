# The fast recipe, for datasets of hundreds to thousands of images. Other keys keep hyp.scratch-low.yaml's values.
# docs/reference/hyperparameters.md explains every key.
recipe: fast
muon_lr: 0.02            # Muon trains the hidden convolutions
muon_decay: 0.1
lr0: 0.01                # AdamW trains the first layer, the BatchNorm parameters and the output layers
lrf: 0
momentum: 0.9
nominal_batch: 0         # step after every batch, since in a short run the number of steps matters most
warmup_epochs: 0
warmup_min_steps: 0
warmup_share: 0.05
warmup_bias_lr: 0
hold_share: 0.05
bn_momentum: 0.1         # with a lower value, BatchNorm's running statistics lag behind the weights
norm_images: 32          # they still lag while the learning rate is high, so validation recomputes them

box: 0.15
obj: 2.5
cls: 1.25
cover: 0.04

gentle_epochs: 60
no_mosaic_share: 0.25    # end on whole images, which match the inputs at inference
frozen_norm_share: 0.25  # otherwise the weights overfit the noisy statistics of a few whole images
