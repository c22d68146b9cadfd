# The recipe of `yolocs distill`, for a student that was converted from its teacher.
# Other keys keep hyp.scratch-low.yaml's values. docs/reference/hyperparameters.md explains every key.
recipe: distill
whiten: 1
frozen_norm_share: 1   # a small batch's BatchNorm statistics would undo the conversion
muon_lr: 0.004         # Muon trains every convolution
muon_decay: 0
lr0: 0.0005            # AdamW trains the BatchNorm parameters and the biases
lrf: 0
momentum: 0.9
nominal_batch: 0
warmup_epochs: 0
warmup_min_steps: 20
warmup_share: 0.01
warmup_bias_lr: 0
hold_share: 0.05

teacher_outputs: 1.2
teacher_features: 32

windows: 2             # crops around the teacher's detections distill better than mosaics
zoom: 0.8              # a crop contains more objects when they are slightly smaller
scale: 0.4
hsv_s: 0.4
hsv_v: 0.3
no_mosaic_share: 0.12  # end on whole images, which match the inputs at inference
