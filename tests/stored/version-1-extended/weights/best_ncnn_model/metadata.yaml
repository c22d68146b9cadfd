shape:
- 1
- 3
- 128
- 128
stride: 16
names:
  0: circle
  1: square
  2: triangle
  3: star
  4: cross
dynamic: false
yolocs: '{"format_version": 1, "preprocessing": {"imgsz": 128, "color": "RGB", "divisor":
  255, "fill": 114, "levels": [0.0, 4095.0], "tile": 320}, "category_ids": [], "data":
  "shapes", "hold_out": "097c9477ba660ca13068530516419c078abe1725c870f2b3194f763408cb1a0db4d307952cc8defe906b",
  "half": true, "nms": null, "started_from": [{"name": "start.pt", "licence": "unknown",
  "sha256": "4a68f375aab68ace205876e3dce853ab78803d23c7404c2802e72801cd9ee967"}]}'
