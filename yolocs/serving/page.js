// Posts an image to /detect and draws the result. File and class names reach the DOM only through `textContent`.
"use strict";

const MAX_VIEWER_WIDTH = 800;
const MAX_VIEWER_HEIGHT = 720;
const getElement = (id) => document.getElementById(id);
let currentFile = null;
let latestRequestId = 0;

function createElement(tag, text = "") {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function showStatus(text, isError = false) {
  getElement("status").textContent = text;
  getElement("status").classList.toggle("error", isError);
}

function formatCount(count, noun, plural = `${noun}s`) {
  return `${count} ${count === 1 ? noun : plural}`;
}

/** Return the parsed response for the relative `url`, or throw an Error with the server's message. */
async function fetchJson(url, options = {}) {
  const key = getElement("key").value.trim();
  if (/[^ -~]/.test(key)) throw new Error("An API key has only ASCII characters.");
  const response = await fetch(url, { ...options, headers: key ? { Authorization: `Bearer ${key}` } : {} }).catch(() => {
    throw new Error("The server did not respond, or the file could not be read.");
  });
  if (response.status === 401) {
    getElement("key-label").hidden = false;
    throw new Error(key ? "The API key is wrong." : "Enter the server's API key.");
  }
  const body = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(body.detail ?? `The server returned status ${response.status}.`);
  return body;
}

async function loadModel() {
  const model = await fetchJson("model");
  const classCount = formatCount(model.names.length, "class", "classes");
  getElement("model").textContent = `${model.weights} · ${classCount} · ${Math.max(...model.imgsz)} px · ${model.device}`;
  getElement("conf").placeholder = new Set(model.conf).size === 1 ? model.conf[0] : "by class";
  getElement("classes").placeholder = model.classes?.map((id) => model.names[id]).join(", ") ?? "all";
}

function showExample() {
  const header = getElement("key-label").hidden ? "" : ' -H "Authorization: Bearer $YOLOCS_API_KEY"';
  getElement("example").textContent = `curl${header} -F file=@image.jpg "${new URL("detect?conf=0.4", location)}"`;
}

function showRecord(file, { width, height, detections }) {
  const image = getElement("image");
  URL.revokeObjectURL(image.src);
  image.hidden = false;
  image.src = URL.createObjectURL(file);
  const viewerWidth = Math.min(MAX_VIEWER_WIDTH, (MAX_VIEWER_HEIGHT * width) / height);
  Object.assign(getElement("viewer").style, { width: `min(100%, ${viewerWidth}px)`, aspectRatio: `${width} / ${height}` });
  const boxes = [];
  const rows = [];
  for (const { class_id: classId, class_name: className, confidence, xyxy } of detections) {
    const [left, top, right, bottom] = xyxy.map((value, index) => (100 * value) / (index % 2 ? height : width));
    const box = createElement("div");
    box.className = "box";
    box.classList.toggle("label-inside", top < 6);
    box.classList.toggle("label-right", left > 80);
    Object.assign(box.style, { left: `${left}%`, top: `${top}%`, width: `${right - left}%`, height: `${bottom - top}%` });
    box.append(createElement("span", `${className} ${confidence.toFixed(2)}`));
    const row = createElement("tr");
    const cells = [className, confidence.toFixed(2), xyxy.map(Math.round).join(", ")];
    row.append(...cells.map((text) => createElement("td", text)));
    for (const element of [box, row]) element.style.setProperty("--color", `hsl(${209 + classId * 222.5} 90% 65%)`);
    boxes.push(box);
    rows.push(row);
  }
  getElement("boxes").replaceChildren(...boxes.reverse()); // The most confident label is drawn last, on top.
  getElement("detections").tBodies[0].replaceChildren(...rows);
  getElement("detections").hidden = !rows.length;
  getElement("result").hidden = false;
  showStatus(`${file.name}: ${formatCount(detections.length, "object")} in ${width} × ${height} pixels.`);
}

/** Load the metadata if it is missing, and detect objects in `currentFile`. Only the latest call updates the page. */
async function refreshPage() {
  const requestId = ++latestRequestId;
  const file = currentFile;
  showStatus(file ? `${file.name}: detecting…` : "");
  try {
    if (!getElement("model").textContent) await loadModel();
    if (file) {
      const body = new FormData();
      body.append("file", file);
      const query = new URLSearchParams({ conf: getElement("conf").value, classes: getElement("classes").value });
      const record = await fetchJson(`detect?${query}`, { method: "POST", body });
      if (requestId === latestRequestId) showRecord(file, record);
    }
  } catch (error) {
    if (requestId === latestRequestId) {
      getElement("result").hidden = true;
      showStatus(error.message, true);
    }
  }
  showExample();
}

function selectFiles(files) {
  if (files.length > 1) return showStatus(`${files.length} files were given. Give one image at a time.`, true);
  if (!files.length) return showStatus("That is not a file. Save the image, and drop its file.", true);
  currentFile = files[0];
  refreshPage();
}

getElement("file").addEventListener("change", ({ target }) => {
  if (target.files.length) selectFiles(target.files);
  target.value = ""; // Otherwise, choosing the same file again would fire no event.
});
getElement("settings").addEventListener("submit", (event) => {
  event.preventDefault();
  refreshPage();
});
getElement("image").addEventListener("error", ({ target }) => {
  target.hidden = true;
  getElement("status").append(" This browser cannot display the format, so only the boxes are drawn.");
});
document.addEventListener("paste", ({ clipboardData }) => clipboardData.files.length && selectFiles(clipboardData.files));
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  selectFiles(event.dataTransfer.files);
});
refreshPage();
