# COCO 2017, by the COCO Consortium (https://cocodataset.org): labels CC BY 4.0, images under their own licences.
# It is stored in $YOLOCS_DATASETS/coco, by default ./datasets/coco, and the splits that a command needs are downloaded.
# A copy in YOLOv5's layout (images/train2017, labels/train2017) is found too.
train: train2017
val: val2017
test: test2017
annotations:
  train: annotations/instances_train2017.json
  val: annotations/instances_val2017.json
  test: annotations/image_info_test-dev2017.json
names: [
  person, bicycle, car, motorcycle, airplane, bus, train, truck, boat, traffic light, fire hydrant, stop sign,
  parking meter, bench, bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe, backpack, umbrella,
  handbag, tie, suitcase, frisbee, skis, snowboard, sports ball, kite, baseball bat, baseball glove, skateboard,
  surfboard, tennis racket, bottle, wine glass, cup, fork, knife, spoon, bowl, banana, apple, sandwich, orange,
  broccoli, carrot, hot dog, pizza, donut, cake, chair, couch, potted plant, bed, dining table, toilet, tv,
  laptop, mouse, remote, keyboard, cell phone, microwave, oven, toaster, sink, refrigerator, book, clock, vase,
  scissors, teddy bear, hair drier, toothbrush
]
