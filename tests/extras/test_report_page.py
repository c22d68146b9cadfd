"""report.html in headless Chromium, with no network."""

import pytest
from support.scoring import MARKUP, PERFECT_DETECTIONS, evaluate_boxes, write_test_report


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_works_offline_and_shows_names_as_text(browser, width):
    file_name = "<i>" + "long" * 40 + ".jpg"
    report = (
        write_test_report(
            evaluate_boxes([*PERFECT_DETECTIONS[:3], (1, 500, 0.85)], names=(MARKUP, "b"), file_name=file_name)
        )
        .absolute()
        .as_uri()
    )
    page, requests, errors = browser.new_page(viewport={"width": width, "height": 800}, offline=True), [], []
    page.on("request", lambda request: request.url.startswith("data:") or requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(report)

    def read_page(confidence):
        page.locator("#confidence").fill(str(page.evaluate("c => report.thresholds.indexOf(c / 100)", confidence)))
        name, _, _, precision, recall, _ = page.locator("#classes tbody tr").first.locator("td").all_inner_texts()
        boxes = [
            page.locator(f"#images rect.{css_class}").count()
            for css_class in ("correct", "background", "missed", "label")
        ]
        return name, precision, recall, boxes

    assert read_page(50) == (MARKUP, "0.667", "1.000", [3, 1, 1, 3])
    assert read_page(88) == (MARKUP, "1.000", "0.500", [1, 0, 3, 1])
    page.locator("#legend .missed input").uncheck()
    page.get_by_role("button", name="Recall").click()
    assert read_page(88) == ("b", "0.000", "0.000", [1, 0, 0, 1])
    assert page.locator("#suspects figcaption").text_content() == f"No label; looks like {MARKUP} 0.85{file_name}"
    assert page.locator("#losses .loss b").first.inner_text() == "Missed"
    decoded_width = "async (node) => { const image = new Image(); image.src = node.href.baseVal; await image.decode(); return image.width }"  # noqa: E501
    assert page.locator("#images image").evaluate(decoded_width) == 600
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert (page.title(), page.locator("img").count(), requests, errors) == ("YOLOCS report", 0, [report], [])


def test_confused_pairs_and_error_counts_follow_the_reported_confidence(browser):
    page = browser.new_page(offline=True)
    page.goto(
        write_test_report(evaluate_boxes([(2, 0, 0.9), (2, 200, 0.7), (2, 100, 0.9), (1, 0, 0.05)])).absolute().as_uri()
    )
    assert page.locator("#threshold").inner_text() == f"{page.evaluate('report.about.confidence'):.3f}"
    assert page.locator("#pairs td").all_inner_texts() == ["a", "b", "1", "50.0%"]
    assert page.locator("#images figcaption span").inner_text() == "2 correct, 1 missed, 1 wrong class, 1 duplicate"
    page.locator("#confidence").fill("50")
    assert page.locator("#images figcaption span").inner_text() == "1 correct, 1 missed, 2 wrong class"
    assert page.locator("#suspects-note").inner_text().startswith("Labels were not checked: mean F1 is 0.533")
