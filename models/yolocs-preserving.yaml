# DCFS and ADH with the depths and widths of YOLOv5, so that converting a checkpoint preserves its function.
# This is not the paper's model: its branches are 1x1 and keep their width. With --weights, it takes the size and the
# layers of that checkpoint. Without, it has size N.
nc: 80  # training takes the class count from the dataset
depth_multiple: 0.33
width_multiple: 0.25
anchors:  # width, height pairs in pixels, for strides 8, 16 and 32
  - [10, 13, 16, 30, 33, 23]
  - [30, 61, 62, 45, 59, 119]
  - [116, 90, 156, 198, 373, 326]

backbone:
  - [-1, 1, Conv, [64, 6, 2, 2]]  # 0: stride 2
  - [-1, 1, Conv, [128, 3, 2]]  # 1: stride 4
  - [-1, 3, DCFS, [128, true, {layers: [0.5, 0.5, 0.5], keep: 1.0, kernel: 1}]]  # 2
  - [-1, 1, Conv, [256, 3, 2]]  # 3: stride 8
  - [-1, 6, DCFS, [256, true, {layers: [0.5, 0.5, 0.5], keep: 1.0, kernel: 1}]]  # 4
  - [-1, 1, Conv, [512, 3, 2]]  # 5: stride 16
  - [-1, 9, DCFS, [512, true, {layers: [0.5, 0.5, 0.5], keep: 1.0, kernel: 1}]]  # 6
  - [-1, 1, Conv, [1024, 3, 2]]  # 7: stride 32
  - [-1, 3, DCFS, [1024, true, {layers: [0.5, 0.5, 0.5], keep: 1.0, kernel: 1}]]  # 8
  - [-1, 1, SPPF, [1024, 5]]  # 9

head:
  - [-1, 1, Conv, [512]]  # 10
  - [-1, 1, Upsample, [null, 2, nearest]]  # 11: up to stride 16
  - [[-1, 6], 1, Concat, [1]]  # 12
  - [-1, 3, DCFS, [512, false, {layers: [0.5, 0.5, 0.5], keep: 1.0, kernel: 1}]]  # 13
  - [-1, 1, Conv, [256]]  # 14
  - [-1, 1, Upsample, [null, 2, nearest]]  # 15: up to stride 8
  - [[-1, 4], 1, Concat, [1]]  # 16
  - [-1, 3, DCFS, [256, false, {layers: [0.5, 0.5, 0.5], keep: 1.0, kernel: 1}]]  # 17: small objects
  - [-1, 1, Conv, [256, 3, 2]]  # 18: down to stride 16
  - [[-1, 14], 1, Concat, [1]]  # 19
  - [-1, 3, DCFS, [512, false, {layers: [0.5, 0.5, 0.5], keep: 1.0, kernel: 1}]]  # 20: medium objects
  - [-1, 1, Conv, [512, 3, 2]]  # 21: down to stride 32
  - [[-1, 10], 1, Concat, [1]]  # 22
  - [-1, 3, DCFS, [1024, false, {layers: [0.5, 0.5, 0.5], keep: 1.0, kernel: 1}]]  # 23: large objects
  - [[17, 20, 23], 1, ADH, [nc, anchors, {box_width: 0.375}]]  # 24
