"""The server's page in headless Chromium."""

import io
import json

import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import expect
from support.media import SCENE
from support.serving import API_KEY, run_server, write_renamed_checkpoint

import yolocs

MARKUP = "<img src=x onerror=alert(1)><b>&amp;"
DROP_SCRIPT = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.getElementById("drop").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture(scope="module")
def weights(trained_run, tmp_path_factory):
    names = [f"{MARKUP}{index}" for index in range(len(yolocs.Detector(trained_run.best).names))]
    return write_renamed_checkpoint(trained_run.best, tmp_path_factory.mktemp("served") / "model.pt", names)


def encode_rotated_scene(format="JPEG"):
    """Return a file that is stored sideways, and whose EXIF orientation makes it upright."""
    (exif := PIL.Image.Exif())[0x0112] = 6
    PIL.Image.fromarray(np.rot90(SCENE[:-20])).save(file := io.BytesIO(), format, exif=exif)
    return file.getvalue()


@pytest.mark.parametrize("width", [1280, 360])
def test_dropped_image_gets_boxes_and_names_stay_text(browser, weights, width):
    data, file_name = encode_rotated_scene(), f'{MARKUP}"{"long" * 40}.jpg'
    expected = yolocs.Detector(weights, conf=0.1)(data)
    with run_server(weights, conf=0.1) as client, browser.new_page(viewport={"width": width, "height": 800}) as page:
        urls, errors = [], []
        page.on("request", lambda request: urls.append(request.url))
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda error: errors.append(error))
        page.goto(str(client.base_url))
        page.evaluate(DROP_SCRIPT, [file_name, list(data)])
        expect(page.locator("#status")).to_contain_text(f"{file_name}: {len(expected)} object")

        assert page.locator("td:first-child").all_inner_texts() == list(expected.class_name) != []
        assert all(text.startswith(MARKUP) for text in page.locator(".box").all_text_contents())
        assert page.locator("b, img:not(#image)").count() == 0
        image_shape = page.evaluate("image.decode().then(() => [image.naturalHeight, image.naturalWidth])")
        assert tuple(image_shape) == expected.source_image.shape
        frame, *boxes = (locator.bounding_box() for locator in page.locator("#image, .box").all())
        corners = np.array([[b["x"], b["y"], b["x"] + b["width"], b["y"] + b["height"]] for b in reversed(boxes)])
        actual = (corners - [frame["x"], frame["y"]] * 2) / ([frame["width"], frame["height"]] * 2)
        np.testing.assert_allclose(actual, expected.xyxyn, atol=0.003)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert errors == []
        assert all(url.removeprefix("blob:").startswith(str(client.base_url)) for url in urls)

        page.evaluate(DROP_SCRIPT, [MARKUP, list(b"text")])
        expect(page.locator("#status")).to_contain_text(f"{MARKUP}: not an image")
        assert page.locator("b, img:not(#image)").count() == 0
        expect(page.locator("#result")).to_be_hidden()


def test_page_asks_for_the_key_and_applies_settings(browser, weights):
    data = encode_rotated_scene("TIFF")
    expected = json.loads(yolocs.Detector(weights, conf=0.02)(data).to_json())
    with run_server(weights, API_KEY) as client, browser.new_page() as page:
        page.goto(str(client.base_url))
        page.locator("#file").set_input_files({"name": "a.tif", "mimeType": "image/tiff", "buffer": data})
        expect(page.locator("#status")).to_have_text("Enter the server's API key.")
        page.locator("#key").fill(API_KEY)
        page.locator("#conf").fill("0.02")
        page.keyboard.press("Enter")
        expect(page.locator("#status")).to_contain_text("only the boxes are drawn")
        assert page.locator(".box").count() == len(expected) > 0
        assert API_KEY not in page.url + page.content()
