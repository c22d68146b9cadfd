"""Tests the reader of each label format."""

import json
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest
from support.helpers import format_voc_xml, load_dataset_split, write_coco_json, write_file, write_image_file
from support.layouts import BOX, CSV_HEADER, VOC_XML, YOLO_LINE, make_labelme_json, write_coco

import yolocs
from yolocs import YolocsError


def load_label_file(file, content, settings=""):
    """Write `content` to the label `file` for `set/a.jpg`, and load the dataset with the extra YAML `settings`."""
    if not Path("set/a.jpg").exists():
        write_image_file("set/a.jpg")
    write_file(f"set/{file}", content)
    return load_dataset_split(write_file("set/data.yaml", f"train: .\nval: .\n{settings}"))


@pytest.mark.parametrize(
    "table",
    [
        CSV_HEADER + "a.jpg,200,100,cat,80,30,120,70",
        '"YMax";"Label";"X_max";"Image Name";"ymin";"xmin"\r\n70;cat;120,0;a.jpg;30;80\r\n;;;;;\r\n',
        "\ufeffMy boxes\n\nimage_id\tclass\tleft\ttop\twidth\theight\na\tcat\t80\t30\t40\t40",
        "path,name,cx,cy,w,h\nC:\\photos\\a.jpg,cat,0.5,0.5,0.2,0.4",
        "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,image_height\n"
        "cat,80,30,40,40,a.jpg,200,100",
        CSV_HEADER + CSV_HEADER + "a.jpg,0,0,cat,80,30,120,70",
        "a.jpg,80,30,120,70,cat\na.jpg,,,,,",
        """file,boxes\na.jpg,"[{'xmin': 80, 'ymin': 30, 'xmax': 120, 'ymax': 70, 'label': 'cat'}]"\n""",
    ],
)
def test_csv_column_layouts_are_detected(table):
    dataset = load_label_file("boxes.csv", table)
    np.testing.assert_allclose(dataset.boxes, [BOX])
    assert dataset.names == ("cat",)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("b.csv", "image,x,y,w,h\na.jpg,80,30,40,40", "corner or the centre; name them xmin"),
        ("b.csv", CSV_HEADER + "a.jpg,200,100,cat,80,30,wide,70", "b.csv:2: xmax is 'wide', not a number"),
        ("b.csv", "image,xmin,ymin,xmax,ymax,score\na.jpg,80,30,120,70,0.9", "no labelled objects"),
        ("b.csv", "image,xmin,ymin,xmax\na.jpg,80,30,120", "lacks a column"),
        ("a.json", make_labelme_json(("rectangle", [[1, 2], [float("nan"), 9]], {})), "shape 1: expected"),
        ("a.txt", "Car 0.0 0 1.5 80 30 120 70 1.5 1.6 3.9 1 1 20 1.5", "not supported: KITTI"),
        ("a.txt", "1 1 9 1 9 9 1 9 plane 0", "not supported: DOTA"),
        ("via.json", '{"a.jpg1": {"regions": [{"shape_attributes": {}}]}}', "not supported: VGG Image Annotator"),
        ("a.xml", "<annotation><object><name>a</name><robndbox/></object></annotation>", "rotated boxes"),
    ],
)
def test_unsupported_or_invalid_labels_report_cause(file, content, message):
    with pytest.raises(YolocsError, match=message):
        load_label_file(file, content)


def test_labelme_reads_each_shape_type():
    left, right = [[10, 10], [20, 10], [20, 20]], [[40, 10], [50, 30], [40, 30]]
    polygons = [("polygon", points, {"group_id": 1}) for points in (left, right)]
    dataset = load_label_file(
        "a.json", make_labelme_json(*polygons, ("circle", [[100, 50], [112, 66]], {}), ("point", [[5, 5]], {}))
    )
    assert (dataset.boxes.tolist(), len(dataset.get_polygon(0))) == ([[10, 10, 50, 30], BOX], 10)
    assert dataset.issues.count_by_kind() == {"no_box": 1}


def test_cvat_reads_shapes_and_tracks():
    shapes = (
        '<box label="b" xtl="90" ytl="20" xbr="110" ybr="80" rotation="90"/><tag label="a"/>'
        '<polygon label="a" points="1,2;30,2;9,40"/><ellipse label="a" cx="50" cy="50" rx="10" ry="5"/>'
        '<mask label="a" rle="0, 4" left="5" top="6" width="2" height="2"/>'
    )
    meta = "<meta><task><labels><label><name>b</name></label><label><name>a</name></label></labels></task></meta>"
    dataset = load_label_file("all.xml", f'<annotations>{meta}<image name="a.jpg">{shapes}</image></annotations>')
    np.testing.assert_allclose(dataset.boxes, [[70, 40, 130, 60], [1, 2, 30, 40], [40, 45, 60, 55], [5, 6, 7, 8]])
    assert (dataset.names, dataset.classes.tolist()) == (("b", "a"), [0, 1, 1, 1])

    write_image_file("set/frame_000001.PNG")
    write_image_file("set/frame_000002.PNG")
    boxes = (f'<box frame="{step + 1}" outside="{step}" xtl="80" ytl="30" xbr="120" ybr="70"/>' for step in range(2))
    dataset = load_label_file("all.xml", f'<annotations><track label="a">{"".join(boxes)}</track></annotations>')
    assert (dataset.boxes.tolist(), dataset.image_indices.tolist(), len(dataset)) == ([BOX], [1], 3)


def test_coco_with_only_crowd_masks_reads_ordinary_boxes():
    content = json.loads(write_coco("all.json", ["a.jpg"]).read_text())
    content["annotations"][0] |= {"iscrowd": 1, "segmentation": {"counts": [3, 5], "size": [100, 200]}}
    dataset = load_label_file("all.json", json.dumps(content))
    assert (dataset.get_labels(0).xyxy.tolist(), dataset.issues.count_by_kind()) == ([BOX], {"masks": 1})


@pytest.mark.parametrize(
    "points",
    [
        "<x1>80</x1><x2>120</x2><x3>100</x3><y1>30</y1><y2>30</y2><y3>70</y3>",
        "".join(f"<pt><x>{x}</x><y>{y}</y></pt>" for x, y in ((80, 30), (120, 30), (100, 70))),
    ],
)
def test_voc_reads_polygon_without_bndbox(points):
    dataset = load_label_file(
        "a.xml", f"<annotation><object><name>a</name><polygon>{points}</polygon></object></annotation>"
    )
    assert (dataset.boxes.tolist(), dataset.get_polygon(0)[1].tolist()) == ([BOX], [120, 30])


@pytest.mark.parametrize(
    ("trailing_values", "settings", "issue_kind"),
    [
        ("17", "", "track_id"),
        (".45 .4 2 .55 .4 2 .55 .6 1 0 0 0", "", "keypoints"),
        (".45 .4 1", "", "keypoints"),
        ("-1 -1 -1 -1", "", "keypoints"),
        (".45 .4 .55 .6", "kpt_shape: [2, 2]", "keypoints"),
    ],
)
def test_yolo_track_id_and_keypoints_are_not_read_as_polygon(trailing_values, settings, issue_kind):
    dataset = load_label_file("a.txt", f"{YOLO_LINE.strip()} {trailing_values}", settings)
    np.testing.assert_allclose(dataset.boxes, [BOX])
    assert (dataset.issues.count_by_kind(), len(dataset.points)) == ({issue_kind: 1}, 0)


@pytest.mark.parametrize("trailing_values", [".45 .4 .55 .4 .5 .5 .46 .6 .54 .6", ".45 .4 1 .55 .6 1"])
def test_ambiguous_yolo_line_suggests_kpt_shape_and_polygons(trailing_values):
    with pytest.raises(YolocsError, match=r"(?s)a.txt:1: .*keypoints.*kpt_shape.*polygons: true"):
        load_label_file("a.txt", f"{YOLO_LINE.strip()} {trailing_values}")
    assert len(load_label_file("a.txt", f"{YOLO_LINE.strip()} {trailing_values}", "polygons: true").points)


def test_rotated_rectangles_of_any_size_are_polygons():
    rng, square = np.random.default_rng(0), np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    for size, angle in zip(np.geomspace(0.01, 0.2, 30), rng.uniform(0, 6.3, 30), strict=True):
        rotation = [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
        corners = rng.uniform(0.3, 0.7, 2) + square * [size, size * rng.uniform(0.2, 1)] @ rotation
        assert len(load_label_file("a.txt", "0 " + " ".join(map(str, corners.ravel()))).get_polygon(0)) == 6


@pytest.mark.parametrize(
    ("size", "box", "settings", "issue_kind"),
    [
        ((400, 200), [160, 60, 240, 140], "", "rescaled"),
        ((100, 50), BOX, "", "stated_size"),
        ((100, 200), BOX, "", "stated_size"),
        ((400, 200), BOX, "label_size: real", "stated_size"),
        ((0, 0), BOX, "", None),
    ],
)
def test_boxes_are_rescaled_only_from_matching_recorded_size(size, box, settings, issue_kind):
    dataset = load_label_file("a.xml", format_voc_xml([("cat", box, "")], *size), settings)
    assert (dataset.boxes.tolist(), list(dataset.issues.count_by_kind())) == ([BOX], [issue_kind] if issue_kind else [])


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_boxes_on_unrotated_pixels_follow_exif_orientation(orientation):
    stored, exif = PIL.Image.new("RGB", (100, 200)), PIL.Image.Exif()
    stored.paste("white", (8, 120, 40, 184))
    exif[0x0112] = orientation
    stored.save(write_file("set/a.jpg", ""), exif=exif)
    dataset = load_label_file("a.xml", format_voc_xml([("cat", (8, 120, 40, 184), "")], 100, 200))
    rows, columns = np.nonzero(dataset.read_image(0, (100, 200))[..., 0] > 128)
    assert dataset.boxes.tolist() == [[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]]
    assert yolocs.check(data="set", noplots=True)["splits"]["train"]["counts"]["turned"] == 1


def test_encoding_comes_from_xml_declaration_or_yaml():
    declared = '<?xml version="1.0" encoding="GBK"?>' + VOC_XML.replace("cat", "猫")
    assert load_label_file("a.xml", declared.encode("gbk")).names == ("猫",)
    Path("set/a.xml").unlink()
    table = (CSV_HEADER + "a.jpg,200,100,bébé,80,30,120,70").encode("cp1252")
    with pytest.raises(YolocsError, match=r"b.csv:2: not UTF-8.*`encoding: "):
        load_label_file("b.csv", table)
    assert load_label_file("b.csv", table, "encoding: cp1252").names == ("bébé",)


def test_maximum_class_index_is_65535():
    assert len(load_label_file("a.txt", "65535 .5 .5 .1 .1").names) == 65_536
    with pytest.raises(YolocsError, match="class 65536 is not among 0 to"):
        load_label_file("a.txt", "65536 .5 .5 .1 .1")


def load_csv(*rows, header="filename,class,xmin,ymin,xmax,ymax"):
    write_image_file("set/a.jpg", 2000, 100)
    return load_label_file("boxes.csv", "\n".join([header, *rows]))


@pytest.mark.parametrize("header", ["species", "Cell type", "type", "tag", "cls", "class_label", "label_id", "object"])
@pytest.mark.parametrize("names", [("RBC", "WBC"), ("3", "7")])
def test_csv_class_column_with_nonstandard_header_is_detected(header, names):
    rows = (f"{index},a.jpg,{name},80,30,120,70,blurred" for index, name in enumerate(names))
    dataset = load_csv(*rows, header=f",filename,{header},xmin,ymin,xmax,ymax,notes")
    assert (dataset.names, dataset.classes.tolist()) == (names, [0, 1])


@pytest.mark.parametrize(
    ("headers", "cells", "message"),
    [
        ("animal", "cat", r"'animal' \('cat'\)"),
        ("类别", "猫", "'类别'"),
        ("defect", "3", "'defect'"),
        ("type", "train", r"'type' \('train'\)"),
        ("species,type", "cat,adult", "'species'.*'type'"),
        ("class,Class", "cat,dog", "two columns have the header"),
    ],
)
def test_ambiguous_csv_class_column_raises_error(headers, cells, message):
    with pytest.raises(YolocsError, match=message):
        load_csv(f"a.jpg,80,30,120,70,{cells}", header=f"filename,xmin,ymin,xmax,ymax,{headers}")


def test_csv_with_only_metadata_columns_has_one_class():
    header = "id,filename,xmin,ymin,xmax,ymax,area,iscrowd,aspect"
    assert load_csv("1,a.jpg,80,30,120,70,1600,False,1.0", header=header).names == ("object",)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (['a.jpg,cat,1,30,"1,200",70'], "boxes.csv:2: xmax is '1,200', which could be 1200 or a decimal"),
        (['a.jpg,cat,0.5,30,"1,200",70'], "xmax is '1,200'"),
        (['a.jpg,cat,1,30,"1,200",70', 'a.jpg,cat,1,30,"1,050.5",70'], "xmax is '1,200'"),
        (["a.jpg;cat;1;30;1.200;70"], "xmax is '1.200'"),
        (["a.jpg;cat;0,5;30;1.200;70"], "xmax is '1.200'"),
        (["a.jpg,cat,1,30,1,200,70"], "more than 6 cells"),
    ],
)
def test_ambiguous_number_raises_error(rows, message):
    header = "filename,class,xmin,ymin,xmax,ymax"
    with pytest.raises(YolocsError, match=message):
        load_csv(*rows, header=header.replace(",", ";") if ";" in rows[0] else header)


@pytest.mark.parametrize("seed", range(20))
def test_formatted_numbers_are_read_exactly_or_rejected(seed):
    rng = np.random.default_rng(seed)
    digits, (group_mark, decimal_mark) = seed % 4, [",.", ".,", ("", ","), ("", ".")][seed // 5]
    boxes = (rng.uniform(1, 40, (8, 4)) * [20, 1, 20, 1] + [0, 0, 900, 50]).round(digits)
    marks = {ord(","): group_mark, ord("."): decimal_mark}
    rows = ["a.jpg;cat;" + ";".join(f"{value:,.{digits}f}".translate(marks) for value in box) for box in boxes]
    try:
        actual = load_csv(*rows, header="filename;class;xmin;ymin;xmax;ymax").boxes
    except YolocsError:
        assert group_mark
    else:
        np.testing.assert_allclose(actual, boxes, atol=1e-3)


def test_decimal_commas_in_voc_need_one_unambiguous_number():
    assert load_label_file("a.xml", format_voc_xml([("cat", ("1,250", 30, "120,500", 70), "")])).boxes.tolist() == [
        [1.25, 30, 120.5, 70]
    ]
    with pytest.raises(YolocsError, match="could be 1250"):
        load_label_file("a.xml", format_voc_xml([("cat", ("1,250", 30, 120, 70), "")]))


@pytest.mark.parametrize("format", ["csv", "voc", "labelme", "cvat"])
def test_class_names_are_unicode_normalized(format):
    names = ["b\xe9b\xe9 cat", "b\xe9b\xe9\xa0cat", "be\u0301be\u0301  cat", "\u200bb\xe9b\xe9 cat"]
    boxes = "".join(f'<box label="{name}" xtl="80" ytl="30" xbr="120" ybr="70"/>' for name in names)
    file, content = {
        "csv": ("b.csv", CSV_HEADER + "".join(f"a.jpg,200,100,{name},80,30,120,70\n" for name in names)),
        "voc": ("a.xml", format_voc_xml([(name, BOX, "") for name in names])),
        "labelme": (
            "a.json",
            make_labelme_json(*(("rectangle", [BOX[:2], BOX[2:]], {"label": name}) for name in names)),
        ),
        "cvat": ("b.xml", f'<annotations><image name="a.jpg">{boxes}</image></annotations>'),
    }[format]
    assert load_label_file(file, content).names == (names[0],)


@pytest.mark.parametrize("format", ["cvat", "coco", "voc"])
@pytest.mark.parametrize("degrees", [0, 17.5, 90, 200, 333])
def test_rotated_box_matches_opencv_in_every_cvat_export(format, degrees):
    if format == "coco":
        annotation = (1, 1, (70, 40, 60, 20), {"segmentation": [], "attributes": {"rotation": degrees}})
        dataset = load_label_file(
            "b.json", write_coco_json("b.json", [(1, "a.jpg")], [annotation], {1: "rod"}).read_text()
        )
    elif format == "voc":
        attribute = f"<attributes><attribute><name>rotation</name><value>{degrees}</value></attribute></attributes>"
        dataset = load_label_file("a.xml", format_voc_xml([("rod", (70, 40, 130, 60), attribute)]))
    else:
        box = f'<box label="rod" xtl="70" ytl="40" xbr="130" ybr="60" rotation="{degrees}"/>'
        dataset = load_label_file("b.xml", f'<annotations><image name="a.jpg">{box}</image></annotations>')
    corners = cv2.boxPoints(((100, 50), (60, 20), degrees))
    np.testing.assert_allclose(dataset.boxes, [[*corners.min(0), *corners.max(0)]], atol=1e-3)
    assert dataset.areas[0] == pytest.approx(np.ptp(corners, axis=0).prod(), abs=0.1)


@pytest.mark.parametrize(
    "extra",
    [
        {"attributes": {"rotation": "left"}},
        {"attributes": {"rotation": 30}, "segmentation": {"counts": [3, 5], "size": [100, 200]}},
    ],
)
def test_inapplicable_rotation_attribute_is_ignored(extra):
    content = write_coco_json("b.json", [(1, "a.jpg")], [(1, 1, (80, 30, 40, 40), extra)], {1: "rod"}).read_text()
    assert load_label_file("b.json", content).boxes.tolist() == [BOX]


def load_image_task(stems, frame_count, frame=1, meta=""):
    """Load a task of images that was exported as CVAT for video, with one box in `frame`."""
    for stem in stems:
        write_image_file(f"set/images/{stem}.jpg")
    boxes = (f'<box frame="{frame + step}" outside="{step}" xtl="80" ytl="30" xbr="120" ybr="70"/>' for step in (0, 1))
    meta = f"<meta><task><size>{frame_count}</size><mode>annotation</mode>{meta}</task></meta>"
    write_file("set/annotations.xml", f'<annotations>{meta}<track label="cat">{"".join(boxes)}</track></annotations>')
    return load_dataset_split(write_file("set/data.yaml", "train: images\nval: images\nannotations: annotations.xml"))


@pytest.mark.parametrize(
    ("stems", "frame", "meta"),
    [
        (["ant", "bee", "cow"], 1, ""),
        (["frame_000001", "frame_000002", "frame_000003"], 1, ""),
        (["ant", "bee", "cow"], 15, "<start_frame>10</start_frame><frame_filter>step=5</frame_filter>"),
    ],
)
def test_cvat_video_export_maps_frames_to_images(stems, frame, meta):
    dataset = load_image_task(stems, 3, frame, meta)
    assert (len(dataset), dataset.boxes.tolist(), Path(dataset.paths[dataset.image_indices[0]]).stem) == (
        3,
        [BOX],
        stems[1],
    )


@pytest.mark.parametrize(
    ("stems", "message"), [(["a", "b"], "3 frames and 2 images"), (["a1", "a2", "a10"], "natural orders differ")]
)
def test_cvat_ambiguous_frame_order_raises_error(stems, message):
    with pytest.raises(YolocsError, match=f"{message}.*export it as CVAT for images"):
        load_image_task(stems, 3)
