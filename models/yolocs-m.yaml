# YOLOCS-M: DCFS blocks and the ADH head. The widths are reconstructed (docs/paper.md).
# A layer is [from, repeats, block, arguments]; docs/models.md has the details.
nc: 80  # training takes the class count from the dataset
depth_multiple: 0.67
width_multiple: 0.75
anchors:  # width, height pairs in pixels, for strides 8, 16 and 32
  - [10, 13, 16, 30, 33, 23]
  - [30, 61, 62, 45, 59, 119]
  - [116, 90, 156, 198, 373, 326]

backbone:
  - [-1, 1, Conv, [64, 6, 2, 2]]                                                     # 0: stride 2
  - [-1, 1, Conv, [128, 3, 2]]                                                       # 1: stride 4
  - [-1, 3, DCFS, [128, true, {split: 0.5, layers: [0.5, 0.5, 0.25], keep: 0.5}]]    # 2
  - [-1, 1, Conv, [256, 3, 2]]                                                       # 3: stride 8
  - [-1, 3, DCFS, [256, true, {split: 0.5, layers: [0.5, 0.5, 0.25], keep: 0.5}]]    # 4
  - [-1, 1, Conv, [512, 3, 2]]                                                       # 5: stride 16
  - [-1, 3, DCFS, [512, true, {split: 0.5, layers: [0.5, 0.5, 0.25], keep: 0.5}]]    # 6
  - [-1, 1, Conv, [1024, 3, 2]]                                                      # 7: stride 32
  - [-1, 3, DCFS, [1024, true, {split: 0.5, layers: [0.5, 0.5, 0.25], keep: 0.5}]]   # 8
  - [-1, 1, SPPF, [1024, 5]]                                                         # 9

head:
  - [-1, 1, Conv, [512]]                                                             # 10
  - [-1, 1, Upsample, [null, 2, nearest]]                                            # 11: up to stride 16
  - [[-1, 6], 1, Concat, [1]]                                                        # 12
  - [-1, 3, DCFS, [512, false, {split: 0.5, layers: [0.5, 0.5, 0.25], keep: 0.5}]]   # 13
  - [-1, 1, Conv, [256]]                                                             # 14
  - [-1, 1, Upsample, [null, 2, nearest]]                                            # 15: up to stride 8
  - [[-1, 4], 1, Concat, [1]]                                                        # 16
  - [-1, 3, DCFS, [256, false, {split: 0.5, layers: [0.5, 0.5, 0.25], keep: 0.5}]]   # 17: small objects
  - [-1, 1, Conv, [256, 3, 2]]                                                       # 18: down to stride 16
  - [[-1, 14], 1, Concat, [1]]                                                       # 19
  - [-1, 3, DCFS, [512, false, {split: 0.5, layers: [0.5, 0.5, 0.25], keep: 0.5}]]   # 20: medium objects
  - [-1, 1, Conv, [512, 3, 2]]                                                       # 21: down to stride 32
  - [[-1, 10], 1, Concat, [1]]                                                       # 22
  - [-1, 3, DCFS, [1024, false, {split: 0.5, layers: [0.5, 0.5, 0.25], keep: 0.5}]]  # 23: large objects
  - [[17, 20, 23], 1, ADH, [nc, anchors, {class_width: 1.0, box_width: 0.25, objectness_widths: [0.5, 0.25, 0.125]}]]  # 24
