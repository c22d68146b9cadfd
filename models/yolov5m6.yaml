# The baseline at size M with a fourth level at stride 64, for images of about 1280 px. Not in the paper.
# A layer is [from, repeats, block, arguments]; docs/models.md has the details.
nc: 80  # training takes the class count from the dataset
depth_multiple: 0.67
width_multiple: 0.75
anchors:  # width, height pairs in pixels, for strides 8, 16, 32 and 64
  - [10, 13, 16, 30, 33, 23]
  - [30, 61, 62, 45, 59, 119]
  - [116, 90, 156, 198, 373, 326]
  - [232, 180, 312, 396, 746, 652]  # the previous level's anchors, doubled

backbone:
  - [-1, 1, Conv, [64, 6, 2, 2]]                  # 0: stride 2
  - [-1, 1, Conv, [128, 3, 2]]                    # 1: stride 4
  - [-1, 3, C3, [128]]                            # 2
  - [-1, 1, Conv, [256, 3, 2]]                    # 3: stride 8
  - [-1, 6, C3, [256]]                            # 4
  - [-1, 1, Conv, [512, 3, 2]]                    # 5: stride 16
  - [-1, 9, C3, [512]]                            # 6
  - [-1, 1, Conv, [768, 3, 2]]                    # 7: stride 32
  - [-1, 3, C3, [768]]                            # 8
  - [-1, 1, Conv, [1024, 3, 2]]                   # 9: stride 64
  - [-1, 3, C3, [1024]]                           # 10
  - [-1, 1, SPPF, [1024, 5]]                      # 11

head:
  - [-1, 1, Conv, [768]]                          # 12
  - [-1, 1, Upsample, [null, 2, nearest]]         # 13: up to stride 32
  - [[-1, 8], 1, Concat, [1]]                     # 14
  - [-1, 3, C3, [768, false]]                     # 15
  - [-1, 1, Conv, [512]]                          # 16
  - [-1, 1, Upsample, [null, 2, nearest]]         # 17: up to stride 16
  - [[-1, 6], 1, Concat, [1]]                     # 18
  - [-1, 3, C3, [512, false]]                     # 19
  - [-1, 1, Conv, [256]]                          # 20
  - [-1, 1, Upsample, [null, 2, nearest]]         # 21: up to stride 8
  - [[-1, 4], 1, Concat, [1]]                     # 22
  - [-1, 3, C3, [256, false]]                     # 23: to the head
  - [-1, 1, Conv, [256, 3, 2]]                    # 24: down to stride 16
  - [[-1, 20], 1, Concat, [1]]                    # 25
  - [-1, 3, C3, [512, false]]                     # 26: to the head
  - [-1, 1, Conv, [512, 3, 2]]                    # 27: down to stride 32
  - [[-1, 16], 1, Concat, [1]]                    # 28
  - [-1, 3, C3, [768, false]]                     # 29: to the head
  - [-1, 1, Conv, [768, 3, 2]]                    # 30: down to stride 64
  - [[-1, 12], 1, Concat, [1]]                    # 31
  - [-1, 3, C3, [1024, false]]                    # 32: to the head
  - [[23, 26, 29, 32], 1, Detect, [nc, anchors]]  # 33
