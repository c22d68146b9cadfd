# These replace hyp.fast-finetune.yaml's values when a converted model also has a teacher.
# With whitened updates and frozen BatchNorm statistics, it matches the teacher's features in far fewer steps.
whiten: 1
frozen_norm_share: 1
norm_images: 0
muon_lr: 0.003
lr0: 0.001
teacher_outputs: 0.3
teacher_features: 4
