# These replace hyp.fast.yaml's values when a run starts from a checkpoint.
# The higher learning rates there would destroy much of its pretrained features.
muon_lr: 0.002
lr0: 0.002
muon_decay: 0
hold_share: 0.4
