// Names are inserted only with `append`, which creates text nodes. No string is parsed as markup.
"use strict";

const report = JSON.parse(document.getElementById("data").textContent);
const BOX_TYPES = {
  label: ["Label"],
  correct: ["Correct"],
  missed: ["Missed", "an object with no detection at IoU 0.5"],
  background: ["Background", "a detection where nothing is labelled"],
  wrong_class: ["Wrong class", "the right place, but the wrong class"],
  loose_box: ["Loose box", "the right class, with IoU from 0.1 to 0.5"],
  duplicate: ["Duplicate", "a second detection of an object"],
};
const COLUMNS = [
  ["Class", (entry) => entry.name, String],
  ["Objects", (entry) => entry.instances, formatCount],
  ["AP50", (entry) => entry.AP50, formatScore],
  ["Precision", (entry) => entry.precision[slider.value], formatScore],
  ["Recall", (entry) => entry.recall[slider.value], formatScore],
  ["Best", (entry) => entry.best_confidence, formatScore],
];
const getElement = (id) => document.getElementById(id);
const slider = getElement("confidence");
const hiddenTypes = new Set();
const redrawCallbacks = [];

function formatScore(value) {
  return value.toFixed(3);
}

function formatCount(value) {
  return value.toLocaleString("en");
}

function populateElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function createHtml(tag, attributes, ...children) {
  return populateElement(document.createElement(tag), attributes, children);
}

function createSvg(tag, attributes, ...children) {
  return populateElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function createImage(card, overlay) {
  const [x, y, width, height] = card.view;
  const image = createSvg("image", { x, y, width, height, preserveAspectRatio: "none", href: `data:image/jpeg;base64,${card.jpeg}` });
  return createSvg("svg", { viewBox: card.view.join(" "), role: "img", "aria-label": card.file }, image, overlay);
}

function createBox([x, y, width, height], type, title) {
  return createSvg("rect", { x, y, width, height, class: type }, createSvg("title", {}, title));
}

function renderSummary() {
  const about = report.about;
  const tiles = about.tile ? `, in tiles of ${about.tile} px` : "";
  const partial = about.skipped_images ? ` Partial: ${formatCount(about.skipped_images)} images with errors were left out.` : "";
  getElement("about").append(`${about.weights} on ${about.data} (${about.split}), at ${about.imgsz} px${tiles}.${partial}`);
  if (about.unscored_classes?.length) {
    getElement("about").append(` Not scored, because the model lacks them: ${about.unscored_classes.join(", ")}.`);
  }
  getElement("operating-point").append(
    `AP follows COCO's protocol. Everything else describes the output of detect at --conf ${formatScore(report.confidence)}, `,
    `where mean F1 is highest, and --iou ${about.detect_iou_thres}${about.agnostic_nms ? ", with --agnostic-nms" : ""}. `,
    `It detects ${formatCount(report.correctCount)} of the objects correctly.`,
  );
  const scores = {
    AP: formatScore(about.AP),
    AP50: formatScore(about.AP50),
    Precision: formatScore(about.precision),
    Recall: formatScore(about.recall),
    Images: formatCount(about.images),
    Objects: formatCount(about.instances),
  };
  for (const [name, value] of Object.entries(scores)) {
    getElement("scores").append(createHtml("div", {}, createHtml("dt", {}, name), createHtml("dd", {}, value)));
  }
  const losses = Object.entries(report.losses).sort((a, b) => b[1].ap50 - a[1].ap50);
  for (const [type, loss] of losses) {
    const [name, meaning] = BOX_TYPES[type];
    const bar = createHtml("div", { class: "bar", style: `width: ${(100 * loss.ap50) / (losses[0][1].ap50 || 1)}%` });
    const description = createHtml("span", { class: "note" }, `${meaning}; ${formatCount(loss.error_count)} at confidence ${formatScore(report.confidence)}`);
    const gain = createHtml("span", { class: "gain" }, `+${formatScore(loss.ap50)}`);
    getElement("losses").append(createHtml("div", { class: `loss ${type}` }, createHtml("b", {}, name), bar, gain, description));
  }
}

function renderConfusedPairs() {
  const pairs = report.confusedPairs;
  const summary = pairs.length ? "Objects that were detected only as another class" : "No object was detected only as another class";
  getElement("pairs-note").append(`${summary}, at confidence ${formatScore(report.confidence)}.`);
  getElement("pairs").hidden = !pairs.length;
  for (const pair of pairs) {
    const percentage = `${((100 * pair.count) / pair.instances).toFixed(1)}%`;
    const cells = [report.names[pair.true], report.names[pair.predicted], formatCount(pair.count), percentage];
    getElement("pairs").tBodies[0].append(createHtml("tr", {}, ...cells.map((text) => createHtml("td", {}, text))));
  }
}

function renderClasses() {
  const { tHead, tBodies } = getElement("classes");
  const draw = () => {
    const cells = (entry) => COLUMNS.map(([, value, format]) => createHtml("td", {}, format(value(entry))));
    tBodies[0].replaceChildren(...report.classes.map((entry) => createHtml("tr", {}, ...cells(entry))));
    const mean = (key) => report.classes.reduce((sum, entry) => sum + entry[key][slider.value], 0) / report.classes.length;
    getElement("means").textContent = `mean precision ${formatScore(mean("precision"))}, recall ${formatScore(mean("recall"))}`;
  };
  for (const [title, value] of COLUMNS) {
    const heading = createHtml("th", { scope: "col" }, createHtml("button", {}, title));
    heading.addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of tHead.rows[0].cells) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      report.classes.sort((a, b) => sign * ((value(a) > value(b)) - (value(a) < value(b))));
      draw();
    });
    tHead.rows[0].append(heading);
  }
  redrawCallbacks.push(draw);
}

function renderImage(card) {
  const overlay = createSvg("g", { "font-size": Math.max(card.view[2], card.view[3]) / 60 });
  const countsLabel = createHtml("span", {});
  const drawing = createImage(card, overlay);
  const figure = createHtml("figure", {}, drawing, createHtml("figcaption", {}, countsLabel, createHtml("small", {}, card.file)));
  drawing.addEventListener("click", () => {
    figure.classList.toggle("large");
    figure.scrollIntoView({ block: "center" });
  });
  getElement("images").append(figure);
  redrawCallbacks.push(() => {
    const threshold = report.thresholds[slider.value];
    const boxes = [
      ...card.labels.map((box) => [box, box[5] > threshold ? "label" : "missed", report.names[box[4]]]),
      ...card.predictions
        .filter((box) => box[5] > threshold)
        .map((box) => [box, box[7] > threshold ? "duplicate" : report.errorTypes[box[6]], `${report.names[box[4]]} ${box[5].toFixed(2)}`]),
    ];
    // Small boxes go on top, where the pointer can reach them.
    const visible = boxes.filter(([, type]) => !hiddenTypes.has(type)).sort(([a], [b]) => b[2] * b[3] - a[2] * a[3]);
    const errors = visible.filter(([, type]) => type in report.losses);
    overlay.replaceChildren(
      ...visible.map(([box, type, text]) => createBox(box, type, `${BOX_TYPES[type][0]}: ${text}`)),
      ...errors.map(([[x, y], type, text]) => createSvg("text", { x, y, dx: "0.2em", dy: "1em", class: type }, text)),
    );
    const counts = Object.keys(BOX_TYPES).map((type) => [boxes.filter(([, boxType]) => boxType === type).length, type]);
    const nonzeroCounts = counts.filter(([count, type]) => count && type !== "label");
    countsLabel.textContent = nonzeroCounts.map(([count, type]) => `${count} ${BOX_TYPES[type][0].toLowerCase()}`).join(", ");
  });
}

function renderImages() {
  getElement("images-note").append(
    `${formatCount(report.imagesWithErrors)} of ${formatCount(report.about.images)} images have errors at confidence ${formatScore(report.confidence)}.`,
    report.images.length ? ` These ${report.images.length} have the most. Labels are dashed. Point at a box for its class, or click an image to enlarge it.` : "",
  );
  for (const [type, [name]] of Object.entries(BOX_TYPES)) {
    const toggle = createHtml("input", { type: "checkbox", checked: "" });
    toggle.addEventListener("change", () => {
      if (toggle.checked) hiddenTypes.delete(type);
      else hiddenTypes.add(type);
      redrawAll();
    });
    getElement("legend").append(createHtml("label", { class: type }, toggle, createHtml("i", {}), name));
  }
  report.images.forEach(renderImage);
}

function renderLabelIssues() {
  if (report.meanF1 < report.minMeanF1) {
    getElement("suspects-note").append(
      `Labels were not checked: mean F1 is ${formatScore(report.meanF1)}, below ${report.minMeanF1}. `,
      "Too many of this model's disagreements with the labels would be its issueBox errors.",
    );
    return;
  }
  const summary = `The model disagrees with the labels in ${formatCount(report.suspectCount)} places`;
  const overflow = report.suspectCount > report.suspects.length ? `; suspects.csv has those after the first ${report.suspects.length}` : "";
  getElement("suspects-note").append(
    report.suspectCount ? `${summary}, the most confident first${overflow}. Either may be wrong.` : "The model does not clearly disagree with any label.",
  );
  for (const card of report.suspects) {
    const [issueBox, ...others] = card.boxes;
    const predicted = `${report.names[card.predicted]} ${card.confidence.toFixed(2)}`;
    const [type, claim] = card.label === null ? ["background", "No label"] : ["wrong_class", `Labelled ${report.names[card.label]}`];
    const overlay = createSvg("g", {}, ...others.map((box) => createBox(box, "label", "Another label")), createBox(issueBox, type, predicted));
    const caption = createHtml("figcaption", {}, createHtml("b", {}, claim), `; looks like ${predicted}`, createHtml("small", {}, card.file));
    getElement("suspects").append(createHtml("figure", {}, createImage(card, overlay), caption));
  }
}

function redrawAll() {
  getElement("threshold").textContent = formatScore(report.thresholds[slider.value]);
  slider.ariaValueText = getElement("threshold").textContent;
  for (const draw of redrawCallbacks) draw();
}

slider.max = report.thresholds.length - 1;
slider.value = report.thresholds.indexOf(report.confidence);
slider.addEventListener("input", redrawAll);
renderSummary();
renderConfusedPairs();
renderClasses();
renderImages();
renderLabelIssues();
redrawAll();
