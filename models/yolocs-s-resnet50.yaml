# YOLOCS-S's neck and head on an ImageNet-trained ResNet-50. Not in the paper. It needs the timm extra.
# A layer is [from, repeats, block, arguments]; docs/models.md has the details.
nc: 80  # training takes the class count from the dataset
depth_multiple: 0.33
width_multiple: 0.50
anchors:  # width, height pairs in pixels, for strides 8, 16 and 32
  - [10, 13, 16, 30, 33, 23]
  - [30, 61, 62, 45, 59, 119]
  - [116, 90, 156, 198, 373, 326]

backbone:
  - [-1, 1, Timm, [resnet50.a1_in1k]]      # 0: maps at strides 8, 16 and 32
  - [0, 1, Select, [0]]                    # 1: stride 8
  - [0, 1, Select, [1]]                    # 2: stride 16
  - [0, 1, Select, [2]]                    # 3: stride 32
  - [-1, 1, Conv, [1024]]                  # 4
  - [-1, 1, SPPF, [1024, 5]]               # 5

head:
  - [-1, 1, Conv, [512]]                   # 6
  - [-1, 1, Upsample, [null, 2, nearest]]  # 7: up to stride 16
  - [[-1, 2], 1, Concat, [1]]              # 8
  - [-1, 3, DCFS, [512, false]]            # 9
  - [-1, 1, Conv, [256]]                   # 10
  - [-1, 1, Upsample, [null, 2, nearest]]  # 11: up to stride 8
  - [[-1, 1], 1, Concat, [1]]              # 12
  - [-1, 3, DCFS, [256, false]]            # 13: small objects
  - [-1, 1, Conv, [256, 3, 2]]             # 14: down to stride 16
  - [[-1, 10], 1, Concat, [1]]             # 15
  - [-1, 3, DCFS, [512, false]]            # 16: medium objects
  - [-1, 1, Conv, [512, 3, 2]]             # 17: down to stride 32
  - [[-1, 6], 1, Concat, [1]]              # 18
  - [-1, 3, DCFS, [1024, false]]           # 19: large objects
  - [[13, 16, 19], 1, ADH, [nc, anchors]]  # 20
