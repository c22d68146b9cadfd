"""Files, PIL images and arrays all decode to the same upright RGB image."""

import struct
import sys
import zlib
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.PngImagePlugin
import PIL.TiffImagePlugin
import pytest
from support.helpers import format_voc_xml, load_dataset_split, write_file, write_image_file

from yolocs import YolocsError
from yolocs.io.images.codec import (
    decode_pages,
    from_array,
    from_pillow,
    measure_intensity_range,
    probe_image,
    read_image,
    read_resized,
    verify_image,
)
from yolocs.io.images.metadata import parse_exif_orientation
from yolocs.runtime.log import log
from yolocs.structures import IntensityRange

ORIENTATION_TRANSFORMS = {  # maps an upright image to the pixels that a camera stores with each EXIF orientation
    1: lambda a: a,
    2: lambda a: a[:, ::-1],
    3: lambda a: a[::-1, ::-1],
    4: lambda a: a[::-1],
    5: lambda a: a.transpose(1, 0, 2),
    6: lambda a: np.rot90(a, 1),
    7: lambda a: a[::-1, ::-1].transpose(1, 0, 2),
    8: lambda a: np.rot90(a, -1),
}


@pytest.fixture
def upright():
    return np.asarray(PIL.Image.open(write_image_file("upright.png", 96, 64)))


def save_with_orientation(path, pixels, orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    PIL.Image.fromarray(ORIENTATION_TRANSFORMS[orientation](pixels)).save(path, exif=exif)


def mean_abs_error(first, second):
    assert (first.shape, first.dtype) == (second.shape, np.uint8)
    return np.abs(first.astype(int) - second).mean()


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("orientation", ORIENTATION_TRANSFORMS)
def test_every_exif_orientation_is_applied(upright, orientation, suffix):
    save_with_orientation(path := f"a.{suffix}", upright, orientation)
    assert probe_image(path) == (64, 96)
    assert mean_abs_error(read_image(path), upright) < 5
    assert mean_abs_error(from_pillow(PIL.Image.open(path)), upright) < 5


def test_labels_for_the_unrotated_image_are_reported(upright):
    write_file("set/a.xml", format_voc_xml([("cat", (1, 1, 30, 30), "")], width=64, height=96))
    save_with_orientation("set/a.jpg", upright, 6)
    with pytest.raises(YolocsError, match="96x64 upright, and its labels say 64x96"):
        load_dataset_split(write_file("set/data.yaml", "train: .\nval: ."))


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        ("L", "jpg"),
        ("L", "png"),
        ("LA", "png"),
        ("P", "png"),
        ("RGBA", "png"),
        ("CMYK", "jpg"),
        ("CMYK", "tif"),
        ("RGBA", "webp"),
        ("RGB", "bmp"),
    ],
)
def test_every_mode_gives_three_channels(upright, mode, suffix):
    converted = PIL.Image.fromarray(upright).convert(mode)
    converted.save(path := f"a.{suffix}")
    image = read_image(path)
    assert mean_abs_error(image, np.asarray(converted.convert("RGB"))) < 5
    assert mean_abs_error(image, from_pillow(PIL.Image.open(path))) < 1.5
    if mode not in ("P", "CMYK"):  # an array does not record these modes
        assert mean_abs_error(image, from_array(np.asarray(PIL.Image.open(path)))) < 0.5


@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("is_gray", [True, False])
def test_high_bit_depth_images_keep_their_contrast(upright, bits, suffix, is_gray):
    expected = upright[..., :1].repeat(3, 2) if is_gray else upright
    high_bit_depth = (expected / 255 * (2**bits - 1)).round().astype(np.uint16)
    cv2.imwrite(path := f"a.{suffix}", high_bit_depth[..., 0] if is_gray else high_bit_depth[..., ::-1])
    assert mean_abs_error(read_image(path), expected) == mean_abs_error(from_array(high_bit_depth), expected) == 0


def test_trailing_bytes_are_accepted_and_truncation_is_rejected():
    intact = write_image_file("a.jpg").read_bytes()
    path = write_file("b.jpg", intact + b"trailing")
    assert (probe_image("b.jpg"), mean_abs_error(read_image(path), read_image("a.jpg"))) == ((100, 200), 0)
    assert path.read_bytes() == intact + b"trailing"
    for name, content in (
        ("c.jpg", intact[:-300]),
        ("d.png", write_image_file("e.png").read_bytes()[:-300]),
        ("f.jpg", b""),
    ):
        for decode in (probe_image, read_image):
            with pytest.raises(YolocsError, match=f"{name}: .*damaged"):
                decode(str(write_file(name, content)))
    with pytest.raises(YolocsError, match=r"c\.jpg: .*truncated"):
        read_resized("c.jpg", (100, 200), (100, 200))


@pytest.mark.parametrize("shape", [(64, 96), (20, 30), (8, 12)])
def test_a_large_jpeg_decodes_at_a_fraction_of_its_size(upright, shape):
    save_with_orientation("a.jpg", upright, 6)
    assert (
        mean_abs_error(
            read_resized("a.jpg", (64, 96), shape), cv2.resize(upright, shape[::-1], interpolation=cv2.INTER_AREA)
        )
        < 12
    )


def decode_all_input_types(pixels, suffix="tif", intensity_range=None):
    """Decode the gray `pixels` from a file, from a PIL image and from an array."""
    PIL.Image.fromarray(pixels).save(path := f"gray.{suffix}")
    return (
        read_image(path, intensity_range),
        from_pillow(PIL.Image.open(path), intensity_range),
        from_array(pixels, intensity_range),
    )


@pytest.mark.parametrize(
    ("white", "dtype", "hot_value"),
    [
        (4095, np.uint16, 65535),
        (1023, np.uint16, 1024),
        *((1, np.float32, hot_value) for hot_value in (1.01, 1e30, np.inf)),
    ],
)
def test_no_single_pixel_changes_the_scale(upright, white, dtype, hot_value):
    expected = upright[..., :1].repeat(3, 2)
    high_bit_depth = (expected[..., 0] / 255 * white + 0.5 * (white > 1)).astype(dtype)
    for position in ((0, 0), (30, 40)):
        high_bit_depth[position], expected[position] = hot_value, 255
    assert [mean_abs_error(image, expected) for image in decode_all_input_types(high_bit_depth)] == [0, 0, 0]
    assert mean_abs_error(from_array(np.dstack([high_bit_depth] * 3)), expected) == 0


@pytest.mark.parametrize(("low", "span", "dtype"), [(7800, 510, "uint16"), (19.5, 12, "float32"), (-20, 30, "float32")])
def test_a_narrow_range_is_stretched(low, span, dtype):
    ramp = np.arange(256).repeat(2)[None].repeat(8, 0)
    thermal = (low + ramp / 255 * span).astype(dtype)
    thermal[3, 100], ramp[3, 100] = (0 if dtype == "uint16" else np.nan), 0  # a dead pixel
    assert [mean_abs_error(image, np.dstack([ramp] * 3)) for image in decode_all_input_types(thermal)] == [0, 0, 0]


def test_dark_images_stay_dark(upright):
    dark = upright // 10
    assert mean_abs_error(from_array(dark / 255), dark) == mean_abs_error(from_array(dark.astype(np.int64)), dark) == 0


def test_measured_intensity_range_keeps_brightness_comparable(caplog, monkeypatch):
    ramp = np.arange(100, dtype=np.uint16).repeat(2)[None].repeat(8, 0)
    for name, start in (("cold", 7000), ("warm", 7411)):
        PIL.Image.fromarray(ramp + start).save(f"{name}.png")
    other_paths = [str(write_image_file("a.png")), "never-opened.jpg", str(write_file("broken.png", "x"))]
    assert measure_intensity_range(other_paths) is None
    intensity_range = measure_intensity_range([*other_paths, "cold.png", "warm.png"])
    assert intensity_range == (7000, 7510)
    assert [int(image[0, 0, 0]) for image in decode_all_input_types(ramp + 7200, "png", intensity_range)] == [100] * 3
    assert read_resized("warm.png", (8, 200), (4, 100), intensity_range)[0, -1, 0] == 255
    assert mean_abs_error(read_image("a.png", intensity_range), read_image("a.png")) == 0
    PIL.Image.fromarray(ramp + 65000).save("glare.png")
    assert measure_intensity_range(["cold.png", "warm.png"] * 15 + ["glare.png"]) == intensity_range

    monkeypatch.setattr(log, "propagate", True)
    assert not from_array(ramp / 100, IntensityRange(0, 4095)).any()
    assert "nearly all black" in caplog.text


@pytest.mark.parametrize("suffix", ["png", "tif", "ppm"])
def test_high_bit_depth_color_keeps_its_low_bits(upright, suffix):
    cv2.imwrite(path := f"a.{suffix}", upright[..., ::-1].astype(np.uint16) + 1000)
    assert mean_abs_error(read_image(path, IntensityRange(1000, 1255)), upright) == 0


@pytest.mark.parametrize(("mode", "suffix"), [("RGBA", "png"), ("LA", "png"), ("RGBA", "tif"), ("RGBA", "tga")])
def test_transparent_background_contrasts_with_the_foreground(mode, suffix):
    ink = np.zeros((20, 30, 4), np.uint8)
    ink[5:10, :, 3], ink[10, :, 3] = 255, 51
    PIL.Image.fromarray(ink).convert(mode).save(path := f"a.{suffix}")
    for image in (read_image(path), from_pillow(PIL.Image.open(path)), from_array(ink), from_array(ink / 255)):
        assert mean_abs_error(image, 255 - ink[..., 3:].repeat(3, 2)) == 0
    ink[..., :3] = 255
    assert (
        mean_abs_error(from_array(ink), ink[..., 3:].repeat(3, 2)) == 0
    )  # a white foreground is composited onto black


def test_transparent_pixels_become_white(upright):
    alpha = np.full(upright.shape[:2], 255, np.uint8)
    alpha[:10] = 0
    expected = np.where(alpha[..., None], upright, 255)
    cv2.imwrite("deep.png", np.dstack([upright[..., ::-1], alpha]).astype(np.uint16) * 257)
    assert (
        mean_abs_error(read_image("deep.png"), expected)
        == mean_abs_error(from_array(np.dstack([upright, alpha])), expected)
        == 0
    )


@pytest.mark.parametrize("channel_type", ["zero", "infrared", "classes"])
def test_a_fourth_channel_that_is_not_alpha_is_dropped(upright, channel_type):
    other = upright[::-1, :, 0]
    pixels = np.dstack([upright, {"zero": other * 0, "infrared": other, "classes": other // 100}[channel_type]])
    for suffix in ("png", "tif"):
        PIL.Image.fromarray(pixels).save(path := f"a.{suffix}")
        assert mean_abs_error(read_image(path), upright) == 0
    assert mean_abs_error(from_array(pixels), upright) == 0


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("other_tags", [False, True])
def test_xmp_orientation_is_ignored(upright, suffix, other_tags):
    xmp, exif, text = '<x tiff:Orientation="6"/>', PIL.Image.Exif(), PIL.PngImagePlugin.PngInfo()
    exif[0x010F] = "maker"
    text.add_itxt("XML:com.adobe.xmp", xmp)
    tags = dict(xmp=xmp.encode(), pnginfo=text, exif=exif if other_tags else b"")
    PIL.Image.fromarray(upright).save(path := f"a.{suffix}", **tags)
    assert PIL.Image.open(path).getexif()[0x0112] == 6
    assert probe_image(path) == read_image(path).shape[:2] == from_pillow(PIL.Image.open(path)).shape[:2] == (64, 96)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_png_exif_after_the_pixel_data_is_applied(dtype):
    noise = np.random.default_rng(0).integers(0, 256, (150, 200, 3), np.uint8)  # noise needs several IDAT chunks
    data = cv2.imencode(".png", ORIENTATION_TRANSFORMS[6](noise)[..., ::-1].astype(dtype))[1].tobytes()
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    chunk = b"eXIf" + exif.tobytes()[6:]
    write_file(
        "a.png", data[:-12] + struct.pack(">I", len(chunk) - 4) + chunk + zlib.crc32(chunk).to_bytes(4) + data[-12:]
    )
    assert probe_image("a.png") == from_pillow(PIL.Image.open("a.png")).shape[:2] == (150, 200)
    assert mean_abs_error(read_image("a.png"), noise) == 0


@pytest.fixture
def jpeg_bytes():
    noise = np.random.default_rng(0).integers(0, 256, (160, 240, 3), np.uint8)
    PIL.Image.fromarray(noise).save("whole.jpg")
    return Path("whole.jpg").read_bytes()


@pytest.mark.parametrize("damage", ["lost", "repeated", "marker"])
def test_jpeg_with_damaged_scan_data_is_reported(jpeg_bytes, damage, capfd, caplog, monkeypatch):
    middle = len(jpeg_bytes) // 2
    tails = {
        "lost": jpeg_bytes[middle + 2000 :],
        "repeated": jpeg_bytes[middle - 2000 :],
        "marker": b"\xff\x55" + jpeg_bytes[middle:],
    }
    write_file(path := f"{damage}.jpg", jpeg_bytes[:middle] + tails[damage])
    for decode in (verify_image, read_image):
        with pytest.raises(YolocsError, match=f"{path}: .*damaged"):
            decode(path)
    assert capfd.readouterr().err == ""
    monkeypatch.setattr(log, "propagate", True)
    top = read_resized(path, (160, 240), (160, 240))[:48]  # read_resized warns instead of raising
    assert mean_abs_error(top, read_image("whole.jpg")[:48]) == 0
    assert f"{path}: the image is damaged" in caplog.text


def test_jpeg_with_harmless_format_violations_is_read(jpeg_bytes, capfd):
    tables, scan = jpeg_bytes.index(b"\xff\xdb"), jpeg_bytes.index(b"\xff\xda")
    for variant in (
        jpeg_bytes[:-2] + bytes(300) + jpeg_bytes[-2:],
        jpeg_bytes[:-2] + b"abcdefgh" + jpeg_bytes[-2:],
        jpeg_bytes[:tables] + b"junk among the headers" + jpeg_bytes[tables:],
        jpeg_bytes.replace(b"JFIF\0\1", b"JFIF\0\2"),
        jpeg_bytes[: scan + 11] + bytes(3) + jpeg_bytes[scan + 14 :],  # the scan parameters that some phones write
    ):
        assert mean_abs_error(read_image(write_file("odd.jpg", variant)), read_image("whole.jpg")) == 0
        assert mean_abs_error(verify_image("odd.jpg"), verify_image("whole.jpg")) == 0
    assert capfd.readouterr().err == ""


def save_pages(path, *pages, **options):
    first, *others = map(PIL.Image.fromarray, pages)
    first.save(path, save_all=True, append_images=others, **options)
    return path


@pytest.mark.parametrize("suffix", ["tif", "png", "webp"])
def test_multi_page_file_is_read_completely_or_rejected(upright, suffix):
    pages = [upright, upright[::-1], upright[::2, ::-2] if suffix == "tif" else upright[:, ::-1]]
    data = Path(save_pages(path := f"a.{suffix}", *pages, lossless=True)).read_bytes()
    decoded = list(decode_pages(data, path))
    assert [
        (mean_abs_error(page.image, expected), *page[1:]) for page, expected in zip(decoded, pages, strict=True)
    ] == [(0, page_number, 3) for page_number in (1, 2, 3)]
    for decode in (read_image, probe_image, verify_image):
        with pytest.raises(YolocsError, match=f"{path}: it has 3 pages"):
            decode(path)


def test_every_page_of_a_high_bit_depth_color_tiff_is_decoded(upright):
    pages = [upright, upright[::-1]]
    cv2.imwritemulti("a.tif", [(page[..., ::-1] / 255 * 4095).round().astype(np.uint16) for page in pages])
    decoded = decode_pages(Path("a.tif").read_bytes(), "a.tif")
    assert [mean_abs_error(page.image, expected) for page, expected in zip(decoded, pages, strict=True)] == [0, 0]


def test_thumbnails_pyramids_and_previews_are_not_pages(upright):
    pyramid = [cv2.resize(upright, (96 // n, 64 // n), interpolation=cv2.INTER_AREA) for n in (1, 2, 4)]
    assert mean_abs_error(read_image(save_pages("pyramid.tif", *pyramid)), upright) == 0
    assert mean_abs_error(read_image(save_pages("phone.mpo", upright, upright[::-2, ::2])), upright) < 5
    with PIL.TiffImagePlugin.AppendingTiffWriter("marked.tif", new=True) as file:
        for pixels, subfile_type in ((upright[:8, :8], 1), (upright, 0)):
            PIL.Image.fromarray(pixels).save(file, "TIFF", tiffinfo={254: subfile_type})
            file.newFrame()
    assert (mean_abs_error(read_image("marked.tif"), upright), probe_image("marked.tif")) == (0, (64, 96))


def test_heic_is_read_or_the_missing_package_is_reported(upright, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "pillow_heif", None)
        with pytest.raises(YolocsError, match=r"a\.heic: .*pip install pillow-heif"):
            read_image(write_file("a.heic", b"\0\0\0\x10ftypheic\0\0\0\0"))
    pytest.importorskip("pillow_heif").from_pillow(PIL.Image.fromarray(upright)).save("b.heic", quality=90)
    assert (mean_abs_error(read_image("b.heic"), upright) < 5, probe_image("b.heic")) == (True, (64, 96))


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
def test_corrupt_exif_gives_a_valid_orientation():
    tags = PIL.Image.Exif()
    tags.update({0x010F: "maker", 0x0112: 6, 0x011A: 72.0})
    generator, orientations = np.random.default_rng(0), set()
    for _ in range(2000):
        data = np.frombuffer(tags.tobytes(), np.uint8).copy()
        data[generator.integers(len(data), size=2)] = generator.choice([*range(19), 255], 2)
        orientations.add(parse_exif_orientation(data[: generator.integers(2 * len(data))].tobytes()))
    assert {1, 6} <= orientations <= set(range(1, 9))
